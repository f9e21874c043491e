package datafile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/table"
)

const microsecondsInHour = int64(time.Hour / time.Microsecond)

var errTruncated = errors.New("is so low that the table's partitioning would truncate it to below the range of its type")

// A partitionField is a field of the table's partitioning that is not always null.
type partitionField struct {
	id        int
	transform iceberg.Transform
	field     int   // the top-level field that holds its source
	members   []int // lead from there to the source
	source    *parquet.Field
	typ       iceberg.Type // of the source
	hourly    bool         // all times within an hour have the same value
}

// A partitionValue is one field of a row's partition. The zero value is null.
type partitionValue struct {
	literal iceberg.Literal
	key     []byte
	hour    int64 // from which an hourly one was made
}

// checkDecimals refuses what no commit could record: iceberg-go gives every decimal in a manifest the same Avro name.
func checkDecimals(partition *iceberg.StructType) error {
	var names []string
	for _, f := range partition.FieldList {
		if _, ok := f.Type.(iceberg.DecimalType); ok {
			names = append(names, f.Name)
		}
	}
	if len(names) > 1 {
		return fmt.Errorf("the table has the decimal partition fields %q, and only one can be written: remove the others from the table's partitioning, or use another table", names)
	}
	return nil
}

func (l *Layout) partitionFields() (fields []partitionField, err error) {
	if err := checkDecimals(l.table.Spec.PartitionType(l.table.Schema)); err != nil {
		return nil, err
	}
	for _, f := range l.table.Spec.Fields() {
		if f.Transform.Equals(iceberg.VoidTransform{}) {
			continue
		}
		path, source := findField(l.fields, f.SourceID())
		typ, _ := l.table.Schema.FindTypeByID(f.SourceID())
		_, unknown := f.Transform.(iceberg.UnknownTransform)
		if unknown || len(f.SourceIDs) != 1 || source == nil || !f.Transform.CanTransform(typ) {
			return nil, fmt.Errorf("the table's partition field %q, with the transform %q, cannot be computed: remove it from the table's partitioning, or use another table",
				f.Name, f.Transform)
		}
		_, ofTime := f.Transform.(iceberg.TimeTransform)
		fields = append(fields, partitionField{f.FieldID, f.Transform, path[0], path[1:], source, typ, ofTime && source.Kind != parquet.Date})
	}
	return fields, nil
}

// update sets value, which is that of an earlier row or zero, from what a row stores in the top-level field.
func (p *partitionField) update(value *partitionValue, v *table.Value) error {
	for _, member := range p.members {
		if !v.Null {
			v = &v.List[member]
		}
	}
	if v.Null {
		*value = partitionValue{}
		return nil
	}
	hour := v.Int / microsecondsInHour
	if v.Int%microsecondsInHour < 0 {
		hour--
	}
	if p.hourly && value.literal != nil && value.hour == hour {
		return nil
	}
	source, err := p.literalOf(v)
	if err != nil {
		return err
	}
	result := p.transform.Apply(iceberg.Optional[iceberg.Literal]{Val: source, Valid: true})
	if !result.Valid {
		return fmt.Errorf("cannot be partitioned by %q", p.transform)
	}
	if t, ok := p.transform.(iceberg.TruncateTransform); ok && p.overflows(result.Val, v.Int, int64(t.Width)) {
		return errTruncated
	}
	key, err := result.Val.MarshalBinary()
	*value = partitionValue{result.Val, key, hour}
	return err
}

func (p *partitionField) literalOf(v *table.Value) (iceberg.Literal, error) {
	switch p.source.Kind {
	case parquet.Boolean:
		return iceberg.BoolLiteral(v.Bool), nil
	case parquet.Int32:
		return iceberg.Int32Literal(v.Int), nil
	case parquet.Int64:
		return iceberg.Int64Literal(v.Int), nil
	case parquet.Float:
		return iceberg.Float32Literal(v.Float), nil
	case parquet.Double:
		return iceberg.Float64Literal(v.Float), nil
	case parquet.Date:
		return iceberg.DateLiteral(v.Int), nil
	case parquet.Time:
		return iceberg.TimeLiteral(v.Int), nil
	case parquet.Timestamp, parquet.LocalTimestamp:
		return iceberg.TimestampLiteral(v.Int), nil
	case parquet.UUID:
		return iceberg.UUIDLiteral(v.Bytes), nil
	case parquet.Decimal:
		return iceberg.LiteralFromBytes(p.typ, parquet.Unscaled(v.Bytes).Shortest())
	default:
		return iceberg.StringLiteral(v.Bytes), nil
	}
}

// overflows reports whether truncating a number took it out of its type's range.
func (p *partitionField) overflows(truncated iceberg.Literal, whole, width int64) bool {
	switch t := truncated.(type) {
	case iceberg.Int32Literal:
		return int64(t) > whole || int64(t)%width != 0
	case iceberg.Int64Literal:
		return int64(t) > whole
	case iceberg.DecimalLiteral:
		return !t.Val.FitsInPrecision(int32(p.source.Precision))
	default:
		return false
	}
}

// appendKey appends what is the same for two rows only if they are in the same partition.
func appendKey(key []byte, partition []partitionValue) []byte {
	for _, value := range partition {
		if value.literal == nil {
			key = append(key, 0)
		} else {
			key = append(binary.AppendUvarint(key, uint64(len(value.key))+1), value.key...)
		}
	}
	return key
}

// partitionData returns a partition as a manifest takes it.
func (l *Layout) partitionData(partition []partitionValue) map[int]any {
	data := map[int]any{}
	for _, f := range l.table.Spec.Fields() {
		data[f.FieldID] = nil
	}
	for i, value := range partition {
		if value.literal != nil {
			data[l.partitions[i].id] = value.literal.Any()
		}
	}
	return data
}
