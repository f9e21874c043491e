package replay

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink/resend"
)

// A letter is an entry that is being replayed.
type letter struct {
	deadletter.Entry
	from resend.Origin
}

func newLetter(entry deadletter.Entry) *letter {
	return &letter{entry, resend.OriginOf(entry.Document)}
}

// holdsDocument reports whether a stage's letter has a whole document, and not a sample of its message's content.
func (l *letter) holdsDocument() bool {
	return slices.Contains([]string{"filter", "transform", "key", "time"}, l.Stage)
}

func (l *letter) holdsMessage() bool {
	return l.Stage != "" && !l.holdsDocument() && l.Original != nil && l.Original.ID == l.from.Message.ID
}

// A digest stands for IDs of any length in the maps that last for a whole replay, which keeps those small.
type digest [16]byte

func digestOf(ids ...string) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", ids))
	return digest(sum[:])
}

type messageID digest

func (l *letter) messageID() messageID {
	return messageID(digestOf(l.from.QueueURL, l.from.Message.ID))
}
