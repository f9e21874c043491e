package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/table"
)

var (
	errObject       = errors.New("is not an object")
	errArray        = errors.New("is not an array")
	errUnknown      = errors.New("has a member that the struct lacks, and would be lost: add it to the struct, or remove it with a transform")
	errRepeatedKey  = errors.New("has the same key twice, which a map cannot hold")
	errKeyNotScalar = errors.New("is not a number or a boolean")
)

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
	type member struct{ key, value []byte }
	var others []member
	members, unknown := make([]table.Value, len(f.Fields)), false
	if !jsonwalk.Members(raw, func(key, value []byte) {
		key = jsonwalk.Unquote(key)
		for i := range f.Fields {
			if f.Fields[i].Name == string(key) {
				members[i].Bytes = value
				return
			}
		}
		if !isNull(value) {
			others = append(others, member{key, value})
		}
	}) {
		return v, errObject
	}
	for _, other := range others {
		i := slices.IndexFunc(f.Fields, func(f parquet.Field) bool { return isSpelling(string(other.key), f.Name) })
		if i >= 0 && members[i].Bytes == nil {
			members[i].Bytes = other.value
		} else {
			unknown = true
		}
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

// isSpelling reports whether a key differs from a name only as zipCode does from zipcode and zip_code.
func isSpelling(key, name string) bool {
	snake := table.SnakeCase(key)
	return strings.EqualFold(key, name) || snake != "" && snake == table.SnakeCase(name)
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
