package logging

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sirupsen/logrus"
)

// textFormatter writes lines such as
//
//	15:04:05 warning: Receiving failed  error="connection refused" queue=orders
type textFormatter struct{}

func (textFormatter) Format(entry *logrus.Entry) ([]byte, error) {
	line := entry.Time.AppendFormat(nil, time.TimeOnly+" ")
	if entry.Level != logrus.InfoLevel {
		line = fmt.Appendf(line, "%s: ", entry.Level)
	}
	line = append(line, Printable(entry.Message)...)

	gap := "  "
	for _, key := range slices.Sorted(maps.Keys(entry.Data)) {
		line = fmt.Appendf(line, "%s%s=%s", gap, word(key), word(fmt.Sprint(entry.Data[key])))
		gap = " "
	}
	return append(line, '\n'), nil
}

// word quotes text that could otherwise pass for more than one field, or for none.
func word(text string) string {
	if text == "" || strings.ContainsAny(text, ` "=`) || Printable(text) != text {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// Printable makes text safe to show on one line of a terminal. Controls, line
// breaks, invisible formatting characters and invalid bytes become Go escapes.
func Printable(text string) string {
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r != utf8.RuneError && unicode.IsGraphic(r) {
			shown.WriteString(text[:size])
		} else {
			shown.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return shown.String()
}

// Count returns a number with its noun, as in "1 queue" and "2 queues".
func Count[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
