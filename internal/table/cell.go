package table

import (
	"bytes"
	"errors"
	"regexp"
)

// roundedExponent is the first with which a spreadsheet shows only a number's leading digits, and saves only those.
const roundedExponent = 11

var (
	errComma = errors.New(`has a comma that could mark decimals or thousands: convert it with a transform, ` +
		`such as gsub(","; "") for 1,250.50, or gsub("[.]"; "") | sub(","; ".") for 1.250,50`)
	errScientific = errors.New("is a long number that a spreadsheet has rounded, as in 1.23457E+15: " +
		"export that column as text, or use the type double if the last digits do not matter")

	decimalComma  = regexp.MustCompile(`^-?\d+,\d\d?$`) // a group of thousands has three digits
	groupedDigits = regexp.MustCompile(`^-?[\d.,]*\d$`)
)

// plainText rewrites a string that people or spreadsheets wrote as the text of the JSON value that it stands for.
func (c *Column) plainText(text []byte) ([]byte, error) {
	switch c.Type {
	case Boolean:
		return bytes.ToLower(bytes.TrimSpace(text)), nil
	case Integer, Double, Decimal, Numeric:
		return c.plainNumber(bytes.TrimSpace(text))
	case Date, Timestamp:
		return bytes.TrimSpace(text), nil
	default:
		return text, nil
	}
}

func (c *Column) plainNumber(text []byte) ([]byte, error) {
	if bytes.IndexByte(text, ',') >= 0 {
		if decimalComma.Match(text) {
			return bytes.Replace(text, []byte(","), []byte("."), 1), nil
		}
		if groupedDigits.Match(text) {
			return nil, errComma
		}
	}
	if c.Type != Double && bytes.Contains(text, []byte("E+")) {
		if n, ok := parseNumber(text); ok && n.exponent > 0 && n.wholeDigits() > roundedExponent {
			return nil, errScientific
		}
	}
	return text, nil
}
