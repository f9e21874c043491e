package datafile

import (
	"io"
	"testing"

	"github.com/apache/iceberg-go"
)

func TestDecimalPartitionsAreRefusedOnlyIfNoManifestCanHoldThem(t *testing.T) {
	decimal := iceberg.DecimalTypeOf(9, 2)
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "a", Type: decimal}, iceberg.NestedField{ID: 2, Name: "b", Type: decimal})
	for _, second := range []iceberg.Transform{iceberg.IdentityTransform{}, iceberg.BucketTransform{NumBuckets: 2}} {
		spec := iceberg.NewPartitionSpec(
			iceberg.PartitionField{SourceIDs: []int{1}, FieldID: 1000, Name: "a", Transform: iceberg.IdentityTransform{}},
			iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1001, Name: "second", Transform: second},
		)
		_, unwritable := iceberg.NewManifestWriter(2, io.Discard, spec, schema, 1)
		if refusal := checkDecimals(spec.PartitionType(schema)); (refusal == nil) != (unwritable == nil) {
			t.Errorf("%s: the check gives %v, and the writer %v", second, refusal, unwritable)
		}
	}
}
