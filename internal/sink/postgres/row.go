package postgres

import (
	"bytes"
	"encoding/binary"
	"math"

	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // with no flags and no extension
	copyTrailer = "\xff\xff"

	nullLength   = math.MaxUint32
	jsonbVersion = 1
	// epoch is 2000-01-01, from which PostgreSQL counts, in microseconds since 1970.
	epoch = 946_684_800_000_000
)

// A row is a record with its values, in the order of the table's columns.
type row struct {
	*sink.Record
	id     string
	values []table.Value
}

// appendCopy appends the rows in the binary format of COPY.
func appendCopy(dst []byte, fields []table.Column, rows []row) []byte {
	dst = append(dst, copyHeader...)
	for _, r := range rows {
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(fields)))
		for i, field := range fields {
			dst = appendValue(dst, field, r.values[i])
		}
	}
	return append(dst, copyTrailer...)
}

// appendArrays appends a binary array of each column's values, and also returns the arrays.
func appendArrays(dst []byte, fields []table.Column, rows []row) (all []byte, arrays [][]byte) {
	for i, field := range fields {
		start := len(dst)
		// It has one dimension, may have nulls, and is numbered from 1.
		for _, word := range []uint32{1, 1, typeOf(field).oid, uint32(len(rows)), 1} {
			dst = binary.BigEndian.AppendUint32(dst, word)
		}
		for _, r := range rows {
			dst = appendValue(dst, field, r.values[i])
		}
		arrays = append(arrays, dst[start:])
	}
	return dst, arrays
}

// appendValue appends a length and a value in binary, which is how both COPY and arrays hold it.
func appendValue(dst []byte, field table.Column, v table.Value) []byte {
	if dst = binary.BigEndian.AppendUint32(dst, nullLength); v.Null {
		return dst
	}
	start := len(dst)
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
	case table.Boolean:
		if dst = append(dst, 0); v.Bool {
			dst[start] = 1
		}
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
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
