package format

import (
	"bytes"
	"errors"
	"fmt"
)

var errNoRecordStart = errors.New("no line matches recordStart, so all of them would be one record: correct it")

// records yields each run of lines that begins with a match of RecordStart, and the lines before the first match.
func (s *scanner) records() error {
	for number := 1; ; number++ {
		s.begin()
		first, found := number, s.skipToNewline()
		for ; found && !s.recordFollows(); found = s.skipToNewline() {
			s.pos++
			number++
		}
		if !found && s.readError() != nil {
			return s.err
		}
		isWholeContent := first == 1 && (!found || len(s.peek(2)) < 2)
		p := Piece{Data: bytes.Trim(bytes.TrimPrefix(s.piece(), []byte(byteOrderMark)), "\r\n")}
		if err := s.checkText(); err != nil {
			p.Err = fmt.Errorf("the record that starts at line %d %w", first, err)
		} else if isWholeContent && s.lacksRecordStart(p.Data) {
			p.Err = errNoRecordStart
		}
		if p.Err != nil || len(bytes.TrimSpace(p.Data)) > 0 {
			if err := s.emit(p); err != nil {
				return err
			}
		}
		if !found {
			return nil
		}
		s.pos++
	}
}

// recordFollows reports whether the newline at pos ends a record. The start of the next line decides.
func (s *scanner) recordFollows() bool {
	line := s.peek(1 + lookahead)[1:]
	if len(line) == 0 {
		return s.readError() == nil
	}
	line, _, _ = bytes.Cut(line, []byte{s.newline})
	return s.RecordStart.Match(bareLine(line))
}

// lacksRecordStart reports whether a record has several lines, and does not begin with a match.
func (s *scanner) lacksRecordStart(record []byte) bool {
	line, _, several := bytes.Cut(record, []byte{s.newline})
	return several && !s.RecordStart.Match(bareLine(line[:min(len(line), lookahead)]))
}

// bareLine removes a carriage return, and the byte order mark that each of several joined files may start with.
func bareLine(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte("\r"))
}
