package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/table"
)

// These errors follow "the value for the column", and never quote the document.
var (
	errMissing = errors.New("is missing or null, and the table requires it")
	errInt     = errors.New("does not fit the 32 bits of an int: change the column to long")
	errFloat   = errors.New("has more digits or a wider range than a float keeps: change the column to double")
	errUTF8    = errors.New("is not valid UTF-8, which Parquet requires")
	errUUID    = errors.New("is not a UUID")
	errTime    = errors.New("is not a time of day such as 09:30:00, with no zone and no digits below microseconds")

	timeOfDay = regexp.MustCompile(`^\d\d:\d\d:\d\d(?:\.\d{1,6}0*)?$`)
)

// fit converts a value of the field's [columnFor] to one that the field stores. It leaves a list's elements as they were.
func fit(f *parquet.Field, v *table.Value) (err error) {
	if v.Null {
		if f.Required {
			return errMissing
		}
		return nil
	}
	switch f.Kind {
	case parquet.String:
		if !utf8.Valid(v.Bytes) {
			return errUTF8
		}
	case parquet.Int32:
		if v.Int < math.MinInt32 || v.Int > math.MaxInt32 {
			return errInt
		}
	case parquet.Float:
		if !fitsFloat(v.Float) {
			return errFloat
		}
	case parquet.Time:
		v.Int, err = microsecondsOfDay(v.Bytes)
	case parquet.UUID:
		id, err := uuid.ParseBytes(v.Bytes)
		if err != nil || len(v.Bytes) != len(id.String()) && len(v.Bytes) != 2*len(id) { // the library ignores what is around one
			return errUUID
		}
		v.Bytes = id[:]
	case parquet.Binary, parquet.Fixed:
		return errBinary
	case parquet.List:
		element := &f.Fields[0]
		if element.Kind == parquet.Time || element.Kind == parquet.UUID {
			v.List = slices.Clone(v.List)
		}
		for i := range v.List {
			if err := fit(element, &v.List[i]); err != nil {
				return inElement(i, err)
			}
		}
	default:
	}
	return err
}

func inElement(index int, err error) error {
	return fmt.Errorf("has an element at index %d that %w", index, err)
}

// fitsFloat reports whether a float gives back every digit of a number.
func fitsFloat(double float64) bool {
	single := float64(float32(double))
	if single == double {
		return true
	}
	var a, b [32]byte
	written := strconv.AppendFloat(a[:0], math.Abs(double), 'e', -1, 64)
	decimals := max(0, bytes.IndexByte(written, 'e')-len("0."))
	return bytes.Equal(written, strconv.AppendFloat(b[:0], math.Abs(single), 'e', decimals, 64))
}

func microsecondsOfDay(text []byte) (int64, error) {
	t, err := time.Parse(time.TimeOnly, string(text))
	if err != nil || !timeOfDay.Match(text) {
		return 0, errTime
	}
	return t.Sub(t.Truncate(24 * time.Hour)).Microseconds(), nil
}
