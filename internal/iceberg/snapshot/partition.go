package snapshot

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
)

// PartitionKey is equal for files of the same spec and partition, whoever wrote or decoded them.
// It holds values from documents, so it must not be logged.
func PartitionKey(f iceberg.DataFile) string {
	key := strconv.AppendInt(nil, int64(f.SpecID()), 10)
	values := f.Partition()
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if values[id] != nil {
			key = fmt.Appendf(key, "/%d=%q", id, partitionText(values[id]))
		}
	}
	return string(key)
}

// partitionText ignores a value's Go type, which depends on the manifest's writer and on whether its column was widened.
func partitionText(value any) string {
	if literal, ok := value.(iceberg.Literal); ok {
		value = literal.Any()
	}
	switch v := value.(type) {
	case []byte:
		return string(v)
	case uuid.UUID:
		return string(v[:])
	case iceberg.Decimal:
		return v.Val.BigInt().String()
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// specAndSchema finds a spec, and the newest schema that has its source columns.
// Given a schema from which one was dropped, iceberg-go writes null for every value of that partition field.
func specAndSchema(m *catalog.Metadata, specID int32) (iceberg.PartitionSpec, *iceberg.Schema, bool) {
	spec, ok := m.Specs[int(specID)]
	if !ok {
		return spec, nil, false
	}
	if hasSources(m.Schema, spec) {
		return spec, m.Schema, true
	}
	for _, schema := range slices.Backward(m.Schemas) {
		if hasSources(schema, spec) {
			return spec, schema, true
		}
	}
	return spec, nil, false
}

func hasSources(schema *iceberg.Schema, spec iceberg.PartitionSpec) bool {
	for _, field := range spec.Fields() {
		_, void := field.Transform.(iceberg.VoidTransform)
		if _, found := schema.FindFieldByID(field.SourceID()); !found && !void {
			return false
		}
	}
	return true
}

var avroName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// withAvroNames renames the fields whose names Avro does not allow. Readers find them by ID.
func withAvroNames(spec iceberg.PartitionSpec) iceberg.PartitionSpec {
	var fields []iceberg.PartitionField
	for _, field := range spec.Fields() {
		if !avroName.MatchString(field.Name) {
			field.Name = fmt.Sprintf("_partition_field_%d", field.FieldID)
		}
		fields = append(fields, field)
	}
	return iceberg.NewPartitionSpecID(spec.ID(), fields...)
}

// withEmptyBounds keeps a bound that is the empty string from being encoded as null,
// which tells readers that every value is null and that they can skip the manifest.
func withEmptyBounds(m iceberg.ManifestFile) iceberg.ManifestFile {
	summaries := m.Partitions()
	for _, summary := range summaries {
		for _, bound := range []*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound = []byte{}
			}
		}
	}
	return copyOf(m).Partitions(summaries).Build()
}
