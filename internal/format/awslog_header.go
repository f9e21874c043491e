package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"source-sqs/internal/fieldname"
)

const (
	fieldsDirective = "#Fields:"
	maxLogHeader    = 16 << 10
)

var (
	errNoLogHeader    = errors.New("no valid header before it names its fields")
	errLogHeaderSize  = errors.New("the header is empty, or is longer than the limit of 16 KiB")
	errNotDefaultFlow = errors.New("no header names its fields, and they are not the default fields of version 2")
)

func tableOfHeader(header []byte, typeOf func(name string) (logType, bool)) (*logTable, error) {
	if len(header) > maxLogHeader || len(bytes.TrimSpace(header)) == 0 {
		return nil, errLogHeaderSize
	}
	table := &logTable{extra: logWord}
	taken := map[string]bool{"": true, "extra": true}
	for word := range bytes.FieldsSeq(header) {
		name := fieldname.InLog(word)
		if table.required++; taken[name] {
			return nil, fmt.Errorf("field %d of the header has no name of its own", table.required)
		}
		taken[name] = true
		typ, _ := typeOf(name)
		table.fields = append(table.fields, typ.as(name)...)
	}
	return table, nil
}

// isFlowHeader is stricter once there is a header, which a bad line must not replace. Joined files have several.
func (r *logReader) isFlowHeader(line []byte) bool {
	if r.header == nil {
		known, _ := countFlowNames(line)
		return known > 0
	}
	return bytes.Equal(line, r.header) || isSurelyFlowHeader(line)
}

// isSurelyFlowHeader is false of ordinary words, even "start end action".
func isSurelyFlowHeader(line []byte) bool {
	known, all := countFlowNames(line)
	return known > 1 && 4*known >= 3*all &&
		containsAny(line, "srcaddr", "dstaddr", "srcport", "dstport", "interface-id", "log-status", "tcp-flags", "flow-direction", "tgw-")
}

// countFlowNames returns zeros unless each word is written like the name of a flow log's field.
func countFlowNames(line []byte) (known, all int) {
	isLetter := func(c byte) bool { return 'a' <= c && c <= 'z' }
	for i, c := range line {
		startsWord := i == 0 || line[i-1] == ' '
		if !isLetter(c) && c != ' ' && (startsWord || c != '-' && c != '_' && (c < '0' || c > '9')) {
			return 0, 0
		}
	}
	for word := range bytes.FieldsSeq(line) {
		if _, ok := flowType(fieldname.InLog(word)); ok && !isResourceID(word) {
			known++
		}
		all++
	}
	return known, all
}

// isResourceID tells a value such as tgw-0a1b from a name such as tgw-id.
func isResourceID(word []byte) bool { return bytes.ContainsAny(word, "0123456789") }

// defaultFlowRecord checks more than the types, since other choices of fields are as many as the default.
func (r *logReader) defaultFlowRecord(line []byte) error {
	var words [15][]byte
	tokens := logTokens{rest: line}
	for i := range words {
		words[i], _ = tokens.next(unenclosed) // only an enclosure can fail
	}
	isAddress := func(word []byte) bool { return isAbsent(word) || bytes.ContainsAny(word, ".:") }
	if string(words[0]) != "2" || !isAbsent(words[2]) && !bytes.HasPrefix(words[2], []byte("eni-")) ||
		!isAddress(words[3]) || !isAddress(words[4]) || words[14] != nil ||
		!slices.Contains([]string{"OK", "NODATA", "SKIPDATA"}, string(words[13])) {
		return errNotDefaultFlow
	}
	return r.record(defaultFlowTable, line)
}

func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}
