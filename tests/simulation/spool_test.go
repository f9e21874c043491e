package simulation

import (
	"bytes"
	"regexp"

	"source-sqs/internal/capacity"
	"source-sqs/tests/simulation/check"
)

var messageIDs = regexp.MustCompile(`"MessageId":"([^"]+)"`)

// A spool simulates a process's temporary file, and records which messages were in it.
type spool struct{ *process }

type spooled struct {
	*process
	index   int // in the history
	content []byte
}

func (s spool) Put(content []byte) (capacity.Spooled, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := check.Spooling{Span: check.Span{From: s.now()}, Process: s.number}
	for _, match := range messageIDs.FindAllSubmatch(content, -1) {
		record.Messages = append(record.Messages, s.numbers[string(match[1])])
	}
	s.history.Spoolings = append(s.history.Spoolings, record)
	return spooled{s.process, len(s.history.Spoolings) - 1, bytes.Clone(content)}, nil
}

func (s spooled) ReadInto(buffer []byte) error {
	copy(buffer, s.content)
	return nil
}

func (s spooled) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history.Spoolings[s.index].To = s.now()
}
