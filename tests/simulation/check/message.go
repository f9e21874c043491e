package check

import (
	"fmt"
	"slices"
)

// A Message is what a producer sent.
type Message struct {
	Queue, Group string // the group is empty on a standard queue
	Category     Category
	Parts        []Part // exactly one, unless its binding splits
	InObject     bool   // its parts are in an S3 object, which it announces
	Missing      bool   // that object does not exist, and its one part stands for the rejection
}

// A Category says what a binding's routing keys make of a message.
type Category string

// The categories.
const (
	Wanted   Category = "wanted"
	Foreign  Category = "foreign"  // its routing key does not match, and it is to be left
	Unwanted Category = "unwanted" // its routing key does not match, and it is to be deleted
)

// A Part is the content of one document.
type Part struct {
	Size    int
	Sum     uint32
	Binding Verdict   // of the binding's filter
	Sinks   []Verdict // by sink
}

// A Verdict is what a binding or a sink does with a part that reaches it.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accept"
	Drop   Verdict = "drop"   // its filter gives false
	Fail   Verdict = "fail"   // its filter gives an error
	Poison Verdict = "poison" // the sink's destination rejects it
)

// NoSink is the sink in the dead letter of a part that the binding's filter failed on, or that no sink takes.
const NoSink = -1

// An Output is one part in one sink. A dead letter that names the sink can take the document's place.
type Output struct{ Part, Sink int }

func (o Output) String() string {
	if o.Sink == NoSink {
		return fmt.Sprint("part ", o.Part)
	}
	return fmt.Sprintf("part %d for sink %d", o.Part, o.Sink)
}

// An expectation is an output that must be durable before its message is deleted.
type expectation struct {
	Output
	verdict Verdict // never Drop
}

// expectations works out, from the configuration alone, what must become of a message.
func (s Setup) expectations(m Message) (expected []expectation) {
	if m.Category != Wanted {
		return nil
	}
	for i, part := range m.Parts {
		before := len(expected)
		for number, sink := range s.Sinks {
			if part.Binding == Accept && sink.Takes(m.Queue) && part.Sinks[number] != Drop {
				expected = append(expected, expectation{Output{i, number}, part.Sinks[number]})
			}
		}
		if len(expected) == before && part.Binding != Drop {
			expected = append(expected, expectation{Output{i, NoSink}, Fail})
		}
	}
	return expected
}

// staysInQueue reports whether a message can never be deleted.
func (s Setup) staysInQueue(m Message) bool {
	rejected := func(e expectation) bool { return e.verdict != Accept }
	return m.Category == Foreign || !s.DeadLetters && slices.ContainsFunc(s.expectations(m), rejected)
}

func (m Message) size() (bytes int) {
	for _, part := range m.Parts {
		bytes += part.Size
	}
	return bytes
}

type groupID struct{ queue, name string }

func (m Message) group() groupID { return groupID{m.Queue, m.Group} }
