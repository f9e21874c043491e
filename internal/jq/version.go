package jq

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var decimalNumber = regexp.MustCompile(`^(-?)0*(\d+?)(?:\.(\d*?)0*)?$`)

// toVersion gives equal versions the same text.
func toVersion(value any) (string, error) {
	text, ok := scalarText(value)
	if !ok {
		return "", rejectf("the result is %s; it must be a number, or a string of digits", describe(value))
	}
	if _, isString := value.(string); !isString && strings.ContainsAny(text, "eE") {
		value, _ = strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(value.(float64), 'f', -1, 64)
	}
	if number, isFloat := value.(float64); isFloat && math.Abs(number) > 1<<53 {
		return "", rejectf("the result is a number that has lost its last digits: give it as a string, or without arithmetic")
	}
	if text != "" && text[0] != '0' && strings.Trim(text, "0123456789") == "" { // which most are
		return text, nil
	}
	found := decimalNumber.FindStringSubmatch(text)
	switch {
	case found == nil:
		return "", rejectf("the result is a string that is not a number: a time goes in the option time")
	case found[3] != "":
		return found[1] + found[2] + "." + found[3], nil
	case found[2] == "0":
		return "0", nil
	}
	return found[1] + found[2], nil
}
