package object

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// PutOptions is how S3 is to keep the objects that are put. An empty field leaves that to the bucket.
type PutOptions struct {
	Encryption string // aws:kms if it is empty and there is a KMSKeyID
	KMSKeyID   string
	ACL        string
	Class      string
}

// SetPutOptions applies to every later Put. Call it before any other method.
func (b *Bucket) SetPutOptions(s PutOptions) { b.putOptions = s }

func (s PutOptions) apply(input *s3.PutObjectInput) {
	input.ServerSideEncryption = types.ServerSideEncryption(s.Encryption)
	input.ACL, input.StorageClass = types.ObjectCannedACL(s.ACL), types.StorageClass(s.Class)
	if s.KMSKeyID != "" {
		input.SSEKMSKeyId = &s.KMSKeyID
		input.ServerSideEncryption = cmp.Or(input.ServerSideEncryption, types.ServerSideEncryptionAwsKms)
	}
}

// permissions names what a Put needs.
func (s PutOptions) permissions() string {
	needed := "s3:PutObject"
	if s.ACL != "" {
		needed += " and s3:PutObjectAcl"
	}
	if s.KMSKeyID != "" {
		needed += ", and kms:GenerateDataKey on the key,"
	}
	return needed
}
