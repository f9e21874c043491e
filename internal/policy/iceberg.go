package policy

import (
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
)

// AllowTableFiles allows writing, reading, listing and deleting the objects of an Iceberg table.
func (s *Set) AllowTableFiles(sid string, address object.Address, access connect.Access) error {
	address.Prefix += "/"
	if err := s.AllowPut(sid, address, access); err != nil {
		return err
	}
	d := s.assume(access.RoleARN)
	d.allow(sid+"ReadAndDelete", s.bucket(address.Bucket)+"/"+literal(address.Prefix)+"*", "s3:GetObject", "s3:DeleteObject")
	// Without a listing that has no condition, S3 reports a missing object as access denied.
	d.allow(sid+"List", s.bucket(address.Bucket), "s3:ListBucket")
	return nil
}
