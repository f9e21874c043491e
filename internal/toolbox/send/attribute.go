package send

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"source-sqs/document"
)

const (
	maxNameBytes = 256 // of a type too
	maxDigits    = 38
)

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	decimal       = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
)

// parseAttribute reads NAME[:TYPE]=VALUE. Its errors never repeat the value.
func parseAttribute(text string) (document.Attribute, error) {
	head, value, found := strings.Cut(text, "=")
	if !found {
		return document.Attribute{}, errors.New("--attribute takes NAME=VALUE or NAME:TYPE=VALUE")
	}
	name, dataType, typed := strings.Cut(head, ":")
	if !typed {
		dataType = "String"
	}
	a, err := newAttribute(name, dataType, value)
	if err != nil {
		return a, fmt.Errorf("--attribute %.40q %w", name, err)
	}
	return a, nil
}

// newAttribute validates an attribute against SQS's rules. The caller prefixes its errors with a subject.
func newAttribute(name, dataType, value string) (a document.Attribute, err error) {
	kind, label, labelled := strings.Cut(dataType, ".")
	switch {
	case len(name) > maxNameBytes || !attributeName.MatchString(name) || reservedName.MatchString(name):
		return a, fmt.Errorf("needs a name of up to %d letters, digits, hyphens, underscores and single inner dots, not starting with AWS. or Amazon", maxNameBytes)
	case len(dataType) > maxNameBytes || labelled && (label == "" || checkText([]byte(label)) != nil):
		return a, fmt.Errorf("needs a type of up to %d bytes, with text after its dot", maxNameBytes)
	}

	a = document.Attribute{Name: name, Value: []byte(value)}
	switch strings.ToLower(kind) {
	case "string":
		a.DataType, err = "String", checkText(a.Value)
	case "number":
		a.DataType, err = "Number", checkNumber(value)
	case "binary":
		a.DataType = "Binary"
		if a.Value, err = base64.StdEncoding.DecodeString(value); err != nil {
			err = errors.New("is Binary, so its value must be base64")
		}
	default:
		err = errors.New("needs the type String, Number or Binary, perhaps with a label as in Number.int")
	}
	a.DataType += dataType[len(kind):]
	if err == nil && len(a.Value) == 0 {
		err = errors.New("is empty, which SQS refuses: leave it out")
	}
	return a, err
}

func checkNumber(value string) error {
	match := decimal.FindStringSubmatch(value)
	if match == nil || len(strings.Trim(strings.Replace(match[1], ".", "", 1), "0")) > maxDigits {
		return fmt.Errorf("is a Number, so its value must be a decimal of up to %d digits", maxDigits)
	}
	return nil
}
