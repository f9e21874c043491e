package snapshot

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
)

func decimal(t *testing.T, text string) iceberg.Decimal {
	literal, err := iceberg.StringLiteral(text).To(iceberg.DecimalTypeOf(9, 2))
	if err != nil {
		t.Fatal(err)
	}
	return iceberg.Decimal(literal.(iceberg.DecimalLiteral))
}

func TestPartitionValuesSurviveARewrite(t *testing.T) {
	types, identity := iceberg.PrimitiveTypes, iceberg.IdentityTransform{}
	for _, c := range []struct {
		source    iceberg.Type
		transform iceberg.Transform
		low, high any
	}{
		{types.Bool, identity, false, true},
		{types.Int32, identity, int32(-1), int32(0)},
		{types.Int64, identity, int64(math.MinInt64), int64(math.MaxInt64)},
		{types.Float32, identity, float32(-0.1), float32(math.Inf(1))},
		{types.Float64, identity, 0.0, 0.1},
		{types.String, identity, "", "é/\x00"},
		{types.Binary, identity, []byte{}, []byte{0xff}},
		{iceberg.FixedTypeOf(2), identity, []byte{0, 0}, []byte{0xff, 1}},
		{types.UUID, identity, uuid.UUID{}, uuid.Max},
		{types.Date, identity, iceberg.Date(-719162), iceberg.Date(2932896)},
		{types.Time, identity, iceberg.Time(0), iceberg.Time(86399999999)},
		{types.Timestamp, identity, iceberg.Timestamp(-1), iceberg.Timestamp(253402300799999999)},
		{types.TimestampTz, identity, iceberg.Timestamp(-62135596800000000), iceberg.Timestamp(1)},
		{iceberg.DecimalTypeOf(9, 2), identity, decimal(t, "-1.28"), decimal(t, "9999999.99")},
		{types.TimestampTz, iceberg.DayTransform{}, int32(-1), int32(20574)},
		{types.TimestampTz, iceberg.HourTransform{}, int32(-1), int32(493776)},
		{types.String, iceberg.BucketTransform{NumBuckets: 4}, int32(0), int32(3)},
	} {
		t.Run(fmt.Sprint(c.transform, " of ", c.source), func(t *testing.T) {
			f := partitionedBy(t, "1st é.name", c.source, c.transform)
			r := f.open()
			added := []iceberg.DataFile{f.file("low", c.low), f.file("high", c.high), f.file("null", nil), f.file("removed", c.low)}
			f.commit(r, Change{Add: added})
			f.commit(r, Change{Remove: f.live(r, Filter{})[3:]})
			f.commit(f.open(), Change{Add: []iceberg.DataFile{f.file("carrier", nil)}})

			keys := map[string]bool{}
			for i, file := range f.live(f.open(), Filter{})[:3] {
				keys[PartitionKey(file)] = true
				if PartitionKey(file) != PartitionKey(added[i]) {
					t.Errorf("partition = %#v, want %#v", file.Partition(), added[i].Partition())
				}
			}
			summary := f.manifests(f.open())[0].Partitions()[0]
			if len(keys) != 3 || !summary.ContainsNull || !isBound(summary.LowerBound, c.low) || !isBound(summary.UpperBound, c.high) {
				t.Errorf("keys = %v, summary = %+v", keys, summary)
			}
		})
	}
}

func isBound(bound *[]byte, value any) bool {
	var literal iceberg.Literal
	switch v := value.(type) {
	case bool:
		literal = iceberg.NewLiteral(v)
	case int32:
		literal = iceberg.NewLiteral(v)
	case int64:
		literal = iceberg.NewLiteral(v)
	case float32:
		literal = iceberg.NewLiteral(v)
	case float64:
		literal = iceberg.NewLiteral(v)
	case string:
		literal = iceberg.NewLiteral(v)
	case []byte:
		literal = iceberg.NewLiteral(v)
	case uuid.UUID:
		literal = iceberg.NewLiteral(v)
	case iceberg.Date:
		literal = iceberg.NewLiteral(v)
	case iceberg.Time:
		literal = iceberg.NewLiteral(v)
	case iceberg.Timestamp:
		literal = iceberg.NewLiteral(v)
	case iceberg.Decimal:
		literal = iceberg.NewLiteral(v)
	}
	want, err := literal.MarshalBinary()
	return err == nil && bound != nil && bytes.Equal(*bound, want)
}

func TestRewriteAfterTheSourceColumnChanged(t *testing.T) {
	types := iceberg.PrimitiveTypes
	for name, c := range map[string]struct {
		before iceberg.Type
		value  any
		after  iceberg.NestedField
	}{
		"int to long":     {types.Int32, int32(-7), iceberg.NestedField{ID: 1, Type: types.Int64}},
		"float to double": {types.Float32, float32(0.1), iceberg.NestedField{ID: 1, Type: types.Float64}},
		"wider decimal":   {iceberg.DecimalTypeOf(9, 2), decimal(t, "-1.28"), iceberg.NestedField{ID: 1, Type: iceberg.DecimalTypeOf(30, 2)}},
		"dropped":         {types.Int32, int32(7), iceberg.NestedField{ID: 2, Type: types.String}},
	} {
		t.Run(name, func(t *testing.T) {
			f := partitionedBy(t, "p", c.before, iceberg.IdentityTransform{})
			r, kept := f.open(), f.file("kept", c.value)
			f.commit(r, Change{Add: []iceberg.DataFile{kept, f.file("removed", c.value)}})
			c.after.Name = "source"
			r.faults.onLoad = func(m *catalog.Metadata) {
				m.Schema, m.LastColumnID = iceberg.NewSchema(1, c.after), c.after.ID
				m.Schemas = []*iceberg.Schema{m.Schemas[0], m.Schema}
			}
			f.commit(r, Change{Remove: f.live(r, Filter{})[1:]})
			if got := f.live(f.open(), Filter{})[0]; PartitionKey(got) != PartitionKey(kept) {
				t.Errorf("partition = %#v", got.Partition())
			}
		})
	}
}
