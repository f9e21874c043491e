// Package table extracts typed columns from documents, for destinations that store tables.
package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"source-sqs/internal/jsonwalk"
)

// A Spec declares one column. In a configuration file, its type alone may stand for it.
type Spec struct {
	Type string `json:"type"           jsonschema:"title=Type,example=string" jsonschema_description:"One of string, integer, double, decimal(P,S), boolean, date, timestamp, json and list<TYPE>."`
	From string `json:"from,omitempty" jsonschema:"title=Source Field,example=.address.country" jsonschema_description:"The path of the value in your document. The default is the field with the column's name, as order_id or orderId."`
}

// A Type is the type of a column's values.
type Type string

// The types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Double  Type = "double"
	Decimal Type = "decimal"
	// Numeric is a number of any size and precision. Only inference gives it, for a destination that has such a type.
	Numeric   Type = "numeric"
	Boolean   Type = "boolean"
	Date      Type = "date"
	Timestamp Type = "timestamp"
	JSON      Type = "json"
)

// MaxPrecision is the most digits of a decimal. They fit in 128 bits, which is what readers of Parquet take.
const MaxPrecision = 38

// A Column is a compiled [Spec].
type Column struct {
	Name             string
	Type             Type
	Precision, Scale int  // of a Decimal
	List             bool // its values are lists of that type
	Zoneless         bool // a Timestamp that is stored without a zone, and so needs none
}

var (
	listType    = regexp.MustCompile(`^list *<([^<>]*)>$`)
	decimalType = regexp.MustCompile(`^decimal *\( *(\d+) *, *(\d+) *\)$`)

	errType    = errors.New("must be string, integer, double, decimal(P,S), boolean, date, timestamp, json or list<TYPE>")
	errList    = errors.New("must be list<TYPE>, as in list<string>; a list cannot hold lists, so use list<json> for those")
	errDecimal = fmt.Errorf("must be decimal(P,S), with 1 to %d digits in all (P), of which S follow the point, as in decimal(12,2); "+
		"put it in quotes between YAML's braces", MaxPrecision)
	errPath = errors.New(`must be the path of a field, such as .address.country, .items[0].sku or ."odd key"`)
)

// TypeName returns the column's type as the columns option spells it.
func (c Column) TypeName() string {
	name := string(c.Type)
	if c.Type == Decimal {
		name = fmt.Sprintf("decimal(%d,%d)", c.Precision, c.Scale)
	}
	if c.List {
		return "list<" + name + ">"
	}
	return name
}

func parseType(text string) (Column, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if !strings.HasPrefix(text, "list") {
		return parseElementType(text)
	}
	found := listType.FindStringSubmatch(text)
	if found == nil {
		return Column{}, errList
	}
	column, err := parseElementType(strings.TrimSpace(found[1]))
	column.List = true
	return column, err
}

func parseElementType(text string) (Column, error) {
	switch t := Type(text); t {
	case String, Integer, Double, Boolean, Date, Timestamp, JSON:
		return Column{Type: t}, nil
	default:
		if !strings.HasPrefix(text, string(Decimal)) {
			return Column{}, unknownType(text)
		}
	}
	found := decimalType.FindStringSubmatch(text)
	if found == nil {
		return Column{}, errDecimal
	}
	precision, precisionErr := strconv.Atoi(found[1])
	scale, scaleErr := strconv.Atoi(found[2])
	if precisionErr != nil || scaleErr != nil || precision < 1 || precision > MaxPrecision || scale > precision {
		return Column{}, errDecimal
	}
	return Column{Type: Decimal, Precision: precision, Scale: scale}, nil
}

// unknownType suggests the type that a name from SQL or a programming language stands for.
func unknownType(text string) error {
	var meant Type
	switch name, _, _ := strings.Cut(text, "("); strings.TrimSpace(name) {
	case "long", "bigint", "int", "smallint", "int32", "int64":
		meant = Integer
	case "float", "real", "float64", "double precision", "number":
		meant = Double
	case "numeric":
		meant = "decimal(P,S)"
	case "text", "varchar", "str", "uuid":
		meant = String
	case "timestamptz", "datetime":
		meant = Timestamp
	case "bool":
		meant = Boolean
	case "jsonb", "object":
		meant = JSON
	default:
		return errType
	}
	return fmt.Errorf("%w: did you mean %q?", errType, meant)
}

func parsePath(text string) (jsonwalk.Path, error) {
	path, ok := jsonwalk.ParsePath(text)
	switch {
	case !ok:
		return nil, errPath
	case path.Has(jsonwalk.Every):
		return nil, errors.New("has [], but a column holds one value: choose an element, as in .items[0].sku, or give the whole array a json column")
	}
	return path, nil
}
