package table

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

const (
	int64Digits = 19
	// The most digits of a Numeric before and after its point, which are PostgreSQL's limits.
	maxNumericWhole, maxNumericScale = 131072, 16383
)

var (
	errInteger = errors.New("is not a whole number that fits in 64 bits")
	errDouble  = errors.New("is not a number within the range of a double")
	errNumeric = fmt.Errorf("is not a number with at most %d digits before its point and %d after it", maxNumericWhole, maxNumericScale)
)

func toInteger(text []byte) (Value, error) {
	if plain, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return Value{Int: plain}, nil
	}
	if n, ok := parseNumber(text); ok && n.exponent >= 0 && n.wholeDigits() <= int64Digits {
		if whole, err := strconv.ParseInt(string(n.scaled(0)), 10, 64); err == nil {
			return Value{Int: whole}, nil
		}
	}
	return Value{}, errInteger
}

func toDouble(text []byte) (Value, error) {
	// ParseFloat also reads NaN, Inf and hexadecimal.
	double, err := strconv.ParseFloat(string(text), 64)
	if err != nil || bytes.ContainsAny(text, "nNxX_") {
		return Value{}, errDouble
	}
	return Value{Float: double}, nil
}

func (c *Column) toDecimal(text []byte) (Value, error) {
	n, ok := parseNumber(text)
	if !ok || n.exponent < -c.Scale || n.wholeDigits() > c.Precision-c.Scale && len(n.digits) > 0 {
		return Value{}, fmt.Errorf("is not a number that fits decimal(%d,%d) without rounding", c.Precision, c.Scale)
	}
	return Value{Bytes: n.scaled(c.Scale)}, nil
}

// toNumeric keeps the zeros at the end of a fraction, so that 12.50 is shown as it was written.
func toNumeric(text []byte) (Value, error) {
	if len(text) <= maxNumericWhole && allDigits(text) && text[0] != '0' {
		return Value{Bytes: text}, nil
	}
	n, ok := parseNumber(text)
	if !ok || n.wholeDigits() > maxNumericWhole || -n.exponent > maxNumericScale {
		return Value{}, errNumeric
	}
	scale := max(0, -n.exponent)
	if point := bytes.IndexByte(text, '.'); point >= 0 && allDigits(text[point+1:]) {
		scale = min(len(text)-point-1, maxNumericScale)
	}
	return Value{Bytes: n.scaled(scale), Int: int64(scale)}, nil
}

// A number is exactly digits times 10^exponent.
type number struct {
	negative bool
	digits   []byte // with no zero at either end, so zero has none
	exponent int
}

func parseNumber(text []byte) (n number, ok bool) {
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(string(text[at+1:]), 10, 24)
		if err != nil {
			return number{}, false
		}
		text, n.exponent = text[:at], int(exponent)
	}
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, hasPoint := bytes.Cut(text, []byte("."))
	if !allDigits(whole) || hasPoint && !allDigits(fraction) {
		return number{}, false
	}
	digits := bytes.TrimLeft(append(whole[:len(whole):len(whole)], fraction...), "0")
	if n.digits = bytes.TrimRight(digits, "0"); len(n.digits) == 0 {
		return number{}, true
	}
	n.exponent += len(digits) - len(n.digits) - len(fraction)
	return n, true
}

func allDigits(text []byte) bool {
	for _, b := range text {
		if b < '0' || b > '9' {
			return false
		}
	}
	return len(text) > 0
}

// wholeDigits is the number of digits before the point. It is negative if zeros follow the point.
func (n number) wholeDigits() int { return len(n.digits) + n.exponent }

// scaled writes the whole part of n times 10^scale.
func (n number) scaled(scale int) []byte {
	length := n.wholeDigits() + scale
	if len(n.digits) == 0 || length <= 0 {
		return []byte("0")
	}
	text := make([]byte, 0, 1+length)
	if n.negative {
		text = append(text, '-')
	}
	text = append(text, n.digits[:min(length, len(n.digits))]...)
	for range length - len(n.digits) {
		text = append(text, '0')
	}
	return text
}
