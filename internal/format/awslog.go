package format

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// maxLogLine is far above what AWS writes, and bounds a line's document.
const maxLogLine = 1 << 20

var errLongLogLine = errors.New("it is longer than the limit of 1 MiB")

// A logReader makes documents of the lines of one of AWS's logs.
type logReader struct {
	kind   Kind
	table  *logTable // nil until a header gives it
	header []byte    // the line that gave the table

	document []byte
	time     time.Time
	date     []byte // of a log that has the time of day in another field
}

func newLogReader(kind Kind) *logReader { return &logReader{kind: kind, table: fixedLogTable(kind)} }

// awsLog gives a document for each line of a log that is not part of its header.
func (s *scanner) awsLog(kind Kind) error {
	r := newLogReader(kind)
	return s.eachLine(func(number int, line []byte) error {
		isRecord, err := r.read(line)
		switch {
		case err != nil:
			return s.emit(Piece{Data: line, Err: fmt.Errorf("line %d cannot be read as %s: %w; to keep lines as text, set split to lines", number, kind, err)})
		case isRecord:
			return s.emit(Piece{Data: r.document, Time: r.time, Built: true})
		}
		return nil
	})
}

// read takes the next line. If that is a record, it sets the document and the time.
func (r *logReader) read(line []byte) (isRecord bool, err error) {
	switch {
	case len(line) > maxLogLine:
		return false, errLongLogLine
	case r.kind == KindCloudFront && line[0] == '#':
		if names, ok := bytes.CutPrefix(line, []byte(fieldsDirective)); ok {
			r.table, err = tableOfHeader(names, cloudFrontType)
		}
		return false, err
	case r.kind == KindVPCFlow && r.isFlowHeader(line):
		r.header = append(r.header[:0], line...)
		r.table, err = tableOfHeader(line, flowType)
		return false, err
	case r.table != nil:
		return true, r.record(r.table, line)
	case r.kind == KindVPCFlow && r.header == nil:
		return true, r.defaultFlowRecord(line)
	}
	return false, errNoLogHeader
}

func (r *logReader) record(table *logTable, line []byte) error {
	r.document, r.time, r.date = r.document[:0], time.Time{}, nil
	tokens := logTokens{rest: line, tabs: r.kind == KindCloudFront && bytes.IndexByte(line, '\t') >= 0}
	for i := range table.fields {
		field := &table.fields[i]
		token, err := tokens.next(field.typ.enclosure())
		if token == nil && err == nil && i < table.required {
			return fmt.Errorf("it has %d of the %d fields that it needs", i, table.required)
		}
		if err == nil {
			err = r.addField(field, token)
		}
		if err != nil {
			return fmt.Errorf("field %d %w", i+1, err)
		}
	}
	if err := r.addExtra(&tokens, table.extra); err != nil {
		return fmt.Errorf("its last field %w", err)
	}
	r.document[0] = '{' // in place of the first key's comma
	r.document = append(r.document, '}')
	return nil
}

// addExtra keeps the values that come after the table's last field.
func (r *logReader) addExtra(tokens *logTokens, typ logType) error {
	const first = `,"extra":[`
	for prefix := first; ; prefix = "," {
		token, err := tokens.next(typ.enclosure())
		if token == nil {
			if prefix != first {
				r.document = append(r.document, ']')
			}
			return err
		}
		r.addText(prefix, token)
	}
}
