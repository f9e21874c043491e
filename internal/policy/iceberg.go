package policy

import (
	"cmp"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
)

// A CatalogTable is an Iceberg table in one of AWS's catalogs.
type CatalogTable struct {
	Region, Warehouse, Namespace, Name string
}

// AllowTableFiles allows writing, reading, listing and deleting the objects of an Iceberg table. The address is zero if only a catalog knows it.
func (s *Set) AllowTableFiles(sid string, address object.Address, access connect.Access) error {
	if address.Bucket == "" {
		s.assume(access.RoleARN)
		s.caveat("Only the catalog knows where the table's files are, so the policy leaves them out: add &location=s3://BUCKET/PREFIX to the sink's URL")
		return nil
	}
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

// AllowS3Table allows creating and writing a table in S3 Tables.
func (s *Set) AllowS3Table(sid string, table CatalogTable, access connect.Access) error {
	if bucket, err := arn.Parse(table.Warehouse); err != nil || bucket.Service != "s3tables" || strings.ContainsAny(table.Warehouse, "*?$") {
		return errors.New("the sink's warehouse must be a table bucket's ARN, as in arn:aws:s3tables:REGION:ACCOUNT:bucket/NAME")
	}
	d := s.assume(access.RoleARN)
	d.allow(sid+"Catalog", table.Warehouse, "s3tables:GetTableBucket", "s3tables:GetNamespace", "s3tables:CreateNamespace", "s3tables:CreateTable")
	d.Statement = append(d.Statement, statement{
		Sid: sid, Effect: "Allow", Resource: []string{table.Warehouse + "/table/*"}, // a table's ARN has its ID, and not its name
		Action:    []string{"s3tables:GetTableMetadataLocation", "s3tables:UpdateTableMetadataLocation", "s3tables:GetTableData", "s3tables:PutTableData"},
		Condition: condition{"StringEqualsIfExists": {"s3tables:namespace": literal(table.Namespace), "s3tables:tableName": literal(table.Name)}},
	})
	return nil
}

// AllowGlueTable allows creating and changing a table in the Glue Data Catalog, but not its files.
func (s *Set) AllowGlueTable(sid string, table CatalogTable, access connect.Access) error {
	account, nested, _ := strings.Cut(table.Warehouse, ":")
	if !accountID.MatchString(account) {
		account = "*"
		s.caveat("The catalog's account is not known, so the policy has * for it: to name the account, give its ID as the warehouse")
	}
	resources, path := []string{"catalog"}, ""
	for level := range strings.FieldsFuncSeq(nested, func(r rune) bool { return r == '/' }) {
		path += "/" + literal(level)
		resources = append(resources, "catalog"+path)
	}
	path += "/" + literal(strings.ToLower(table.Namespace)) // Glue keeps names in lower case
	for _, resource := range append(resources, "database"+path, "table"+path+"/"+literal(strings.ToLower(table.Name))) {
		resource, err := regional("glue", cmp.Or(table.Region, s.region), account, resource)
		if err != nil {
			return err
		}
		s.assume(access.RoleARN).allow(sid+"Catalog", resource,
			"glue:GetCatalog", "glue:GetDatabase", "glue:CreateDatabase", "glue:GetTable", "glue:CreateTable", "glue:UpdateTable")
	}
	s.caveat("If Lake Formation manages the table, the writer also needs its grants there")
	return nil
}
