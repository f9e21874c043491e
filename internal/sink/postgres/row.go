package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // with no flags and no extension
	copyTrailer = "\xff\xff"

	nullLength   = math.MaxUint32
	jsonbVersion = 1
	// epoch is 2000-01-01, from which PostgreSQL counts, in microseconds since 1970.
	epoch     = 946_684_800_000_000
	epochDays = epoch / 1_000_000 / secondsInDay

	secondsInDay = 24 * 60 * 60
)

// A row is a record with its values, in the order of the table's columns.
type row struct {
	*sink.Record
	id     string
	values []table.Value
}

// roomFor returns an empty buffer that holds the rows in either format, unless they have lists.
func roomFor(fields []table.Column, rows []row) []byte {
	const valueBytes, arrayBytes = 16, 20 // besides a value's own, and an array's elements
	size := len(copyHeader+copyTrailer) + len(fields)*arrayBytes
	for _, r := range rows {
		for i := range r.values {
			size += valueBytes + len(r.values[i].Bytes)
		}
	}
	return make([]byte, 0, size)
}

// encodeCopy returns the rows in the binary format of COPY.
func encodeCopy(fields []table.Column, rows []row) []byte {
	dst := append(roomFor(fields, rows), copyHeader...)
	for _, r := range rows {
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(fields)))
		for i, field := range fields {
			dst = appendValue(dst, field, r.values[i])
		}
	}
	return append(dst, copyTrailer...)
}

// encodeArrays returns a binary array of each column's values.
func encodeArrays(fields []table.Column, rows []row) (arrays [][]byte) {
	dst := roomFor(fields, rows)
	for i, field := range fields {
		start := len(dst)
		dst = appendArray(dst, field, rows, i)
		arrays = append(arrays, dst[start:])
	}
	return arrays
}

// appendArray appends a binary array of one column's values, whose type is [sentAs].
func appendArray(dst []byte, field table.Column, rows []row, column int) []byte {
	sent := sentAs(field)
	dst = appendArrayHeader(dst, sent, len(rows))
	var text []byte
	for _, r := range rows {
		v := r.values[column]
		if field.List && !v.Null {
			text = appendListText(text[:0], field, v.List)
			v = table.Value{Bytes: text}
		}
		dst = appendValue(dst, sent, v)
	}
	return dst
}

// sentAs is how a column's values are put in one array. PostgreSQL has no arrays of arrays, so lists go as text.
func sentAs(field table.Column) table.Column {
	if field.List {
		return table.Column{Type: table.String}
	}
	return field
}

// appendArrayHeader begins an array that has one dimension, may have nulls, and is numbered from 1.
func appendArrayHeader(dst []byte, element table.Column, length int) []byte {
	for _, word := range []uint32{1, 1, typeOf(element).oid, uint32(length), 1} {
		dst = binary.BigEndian.AppendUint32(dst, word)
	}
	return dst
}

// appendListText appends a list as PostgreSQL reads an array from text.
func appendListText(dst []byte, field table.Column, list []table.Value) []byte {
	dst = append(dst, '{')
	for i, v := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.Null {
			dst = append(dst, "NULL"...)
		} else {
			dst = append(appendElementText(append(dst, '"'), field, v), '"')
		}
	}
	return append(dst, '}')
}

func appendElementText(dst []byte, field table.Column, v table.Value) []byte {
	switch field.Type {
	case table.Integer:
		return strconv.AppendInt(dst, v.Int, 10)
	case table.Double:
		return strconv.AppendFloat(dst, v.Float, 'g', -1, 64)
	case table.Decimal:
		return fmt.Appendf(dst, "%se-%d", v.Bytes, field.Scale)
	case table.Numeric:
		return fmt.Appendf(dst, "%se-%d", v.Bytes, v.Int)
	case table.Boolean:
		return strconv.AppendBool(dst, v.Bool)
	case table.Date:
		return time.Unix(v.Int*secondsInDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case table.Timestamp:
		return time.UnixMicro(v.Int).UTC().AppendFormat(dst, time.RFC3339Nano)
	default:
		for _, b := range v.Bytes {
			if b == '"' || b == '\\' {
				dst = append(dst, '\\')
			}
			dst = append(dst, b)
		}
		return dst
	}
}

// appendValue appends a length and a value in binary, which is how both COPY and arrays hold it.
func appendValue(dst []byte, field table.Column, v table.Value) []byte {
	if dst = binary.BigEndian.AppendUint32(dst, nullLength); v.Null {
		return dst
	}
	start := len(dst)
	if field.List {
		field.List = false
		dst = appendArrayHeader(dst, field, len(v.List))
		for _, element := range v.List {
			dst = appendValue(dst, field, element)
		}
	} else {
		dst = appendScalar(dst, field, v)
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendScalar(dst []byte, field table.Column, v table.Value) []byte {
	switch field.Type {
	case table.String:
		dst = append(dst, v.Bytes...)
	case table.JSON:
		dst = append(append(dst, jsonbVersion), v.Bytes...)
	case table.Integer:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Int))
	case table.Timestamp:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Int-epoch))
	case table.Double:
		dst = binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float))
	case table.Decimal:
		dst = appendNumeric(dst, v.Bytes, field.Scale)
	case table.Numeric:
		dst = appendNumeric(dst, v.Bytes, int(v.Int))
	case table.Date:
		dst = binary.BigEndian.AppendUint32(dst, uint32(v.Int-epochDays))
	case table.Boolean:
		if dst = append(dst, 0); v.Bool {
			dst[len(dst)-1] = 1
		}
	}
	return dst
}

// appendNumeric appends unscaled / 10^scale. A numeric is groups of four digits, aligned at the point.
func appendNumeric(dst, unscaled []byte, scale int) []byte {
	sign := 0
	digits, negative := bytes.CutPrefix(unscaled, []byte("-"))
	if negative {
		sign = 0x4000
	}
	fractionGroups := (scale + 3) / 4
	length := len(digits) + 4*fractionGroups - scale // with zeros that fill the last group
	groups := (length + 3) / 4
	for _, word := range []int{groups, groups - fractionGroups - 1, sign, scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(word))
	}
	for start := length - 4*groups; start < length; start += 4 {
		var group uint16
		for i := start; i < start+4; i++ {
			if group *= 10; 0 <= i && i < len(digits) {
				group += uint16(digits[i] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}
