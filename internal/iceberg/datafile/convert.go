package datafile

import (
	"bytes"
	"encoding/json"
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
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/table"
)

// These errors follow "the value for the column", and never quote the document.
var (
	errMissing      = errors.New("is missing or null, and the table requires it")
	errInt          = errors.New("does not fit the 32 bits of an int: change the column to long")
	errFloat        = errors.New("has more digits or a wider range than a float keeps: change the column to double")
	errUTF8         = errors.New("is not valid UTF-8, which Parquet requires")
	errUUID         = errors.New("is not a UUID")
	errTime         = errors.New("is not a time of day such as 09:30:00, with no zone and no digits below microseconds")
	errObject       = errors.New("is not an object")
	errArray        = errors.New("is not an array")
	errUnknown      = errors.New("has a member that the struct lacks, and would be lost: add it to the struct, or remove it with a transform")
	errRepeatedKey  = errors.New("has the same key twice, which a map cannot hold")
	errKeyNotScalar = errors.New("is not a number or a boolean")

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

// A parser reads JSON as nested types. It recurses only as deeply as the type does.
type parser struct {
	keepsDocument bool // so that a member which no field takes is not lost
}

// parse converts a JSON value, which is nil if it is missing, to one that the field stores.
func (p parser) parse(f *parquet.Field, raw []byte) (v table.Value, err error) {
	switch {
	case isNull(raw):
		v.Null = true
	case f.Kind == parquet.Struct:
		return p.parseStruct(f, raw)
	case f.Kind == parquet.List:
		return p.parseList(f, raw)
	case f.Kind == parquet.Map:
		return p.parseMap(f, raw)
	default:
		column := columnFor(f)
		if v, err = column.ReadExactly(raw); err != nil {
			return v, err
		}
	}
	err = fit(f, &v)
	return v, err
}

func isNull(raw []byte) bool { return raw == nil || string(raw) == "null" }

func (p parser) parseStruct(f *parquet.Field, raw []byte) (v table.Value, err error) {
	members, unknown := make([]table.Value, len(f.Fields)), false
	if !jsonwalk.Members(raw, func(key, value []byte) {
		key = jsonwalk.Unquote(key)
		for i := range f.Fields {
			if f.Fields[i].Name == string(key) {
				members[i].Bytes = value
				return
			}
		}
		unknown = unknown || !isNull(value)
	}) {
		return v, errObject
	}
	if unknown && !p.keepsDocument {
		return v, errUnknown
	}
	for i := range members {
		if members[i], err = p.parse(&f.Fields[i], members[i].Bytes); err != nil {
			return v, fmt.Errorf("has a member %q that %w", f.Fields[i].Name, err)
		}
	}
	return table.Value{List: members}, nil
}

func (p parser) parseList(f *parquet.Field, raw []byte) (v table.Value, err error) {
	if raw[0] != '[' {
		return v, errArray
	}
	for text := range jsonwalk.Elements(raw) {
		element, err := p.parse(&f.Fields[0], text)
		if err != nil {
			return v, inElement(len(v.List), err)
		}
		v.List = append(v.List, element)
	}
	return v, nil
}

func (p parser) parseMap(f *parquet.Field, raw []byte) (v table.Value, err error) {
	type identity struct {
		text    string
		whole   int64
		float   float64
		boolean bool
	}
	seen := map[identity]bool{}
	add := func(rawKey, rawValue []byte) error {
		key, err := p.parseKey(&f.Fields[0], rawKey)
		if err != nil {
			return fmt.Errorf("has a key that %w", err)
		}
		id := identity{string(key.Bytes), key.Int, key.Float, key.Bool}
		if seen[id] {
			return errRepeatedKey
		}
		value, err := p.parse(&f.Fields[1], rawValue)
		if err != nil {
			return fmt.Errorf("has a value that %w", err)
		}
		seen[id], v.List = true, append(v.List, table.Value{List: []table.Value{key, value}})
		return nil
	}
	if !jsonwalk.Members(raw, func(key, value []byte) {
		if err == nil {
			err = add(key, value)
		}
	}) {
		return v, errObject
	}
	return v, err
}

// parseKey reads an object's key, which is in quotes even if it stands for a number or a boolean.
func (p parser) parseKey(f *parquet.Field, raw []byte) (table.Value, error) {
	switch columnFor(f).Type {
	case table.Integer, table.Double, table.Decimal, table.Boolean:
		if raw = jsonwalk.Unquote(raw); !json.Valid(raw) {
			return table.Value{}, errKeyNotScalar
		}
	default:
	}
	key, err := p.parse(f, raw)
	if f.Kind == parquet.Time {
		key.Bytes = nil // one time can be written in several ways
	}
	return key, err
}
