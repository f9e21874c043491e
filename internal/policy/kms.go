package policy

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"source-sqs/internal/aws/connect"
)

// allowKey lets S3 encrypt with the KMS key that access names by its ID, alias or ARN.
func (s *Set) allowKey(d *Document, sid string, access connect.Access) {
	key, err := arn.Parse(access.KMSKeyID)
	if err != nil {
		s.caveat("A KMS key's account is not known, so the policy has * for it: to name the account, give the key's ARN")
		key = arn.ARN{Partition: partitionOf(s.region), Service: "kms", Region: cmp.Or(access.Region, "*"), AccountID: "*", Resource: access.KMSKeyID}
	}
	grant := statement{Sid: sid, Effect: "Allow", Action: []string{"kms:GenerateDataKey", "kms:Decrypt"}}
	if strings.HasPrefix(key.Resource, "alias/") {
		// An alias as the resource would grant nothing on its key.
		grant.Condition = condition{"ForAnyValue:StringEquals": {"kms:ResourceAliases": key.Resource}}
		key.Resource = "key/*"
	} else {
		key.Resource = "key/" + literal(strings.TrimPrefix(key.Resource, "key/"))
	}
	grant.Resource = []string{key.String()}
	d.Statement = append(d.Statement, grant)
}
