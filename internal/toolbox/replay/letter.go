package replay

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/fieldname"
	"source-sqs/internal/stage"
)

// A letter is an entry that is being replayed.
type letter struct {
	deadletter.Entry
	file      *letterFile
	stored    stage.Stored
	foreignID digest // set if it goes to an index under an ID that another program chose
}

func newLetter(file *letterFile, entry deadletter.Entry) *letter {
	return &letter{Entry: entry, file: file, stored: stage.ParseStored(entry.Document)}
}

// holdsMessage reports whether a stage's letter has the whole message that its document is from.
func (l *letter) holdsMessage() bool {
	return l.Stage != "" && l.Original != nil && l.Original.ID == l.stored.Message.ID
}

// lacksMask reports whether an item made from a letter's whole message has had less masked than in the capture.
// If the mask rejected it, a mistyped name may have been corrected since.
func (l *letter) lacksMask(item capture.Item) bool {
	return l.Stage == stage.Mask && len(item.Masked) == 0 || slices.ContainsFunc(l.Masked, func(wanted string) bool {
		corrections := fieldname.LookalikesOf(wanted)
		return !slices.ContainsFunc(item.Masked, func(name string) bool {
			return strings.EqualFold(name, wanted) || l.Stage == stage.Mask && corrections.Find([]byte(name)) != nil
		})
	})
}

// rerunID is shared by the letters that one run of a whole message replaces.
func (l *letter) rerunID() digest { return digestOf(l.stored.QueueURL, l.stored.Message.ID, l.Sink) }

// A digest stands for IDs of any length in the maps that last for a whole replay, which keeps those small.
type digest [16]byte

func digestOf(ids ...string) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", ids))
	return digest(sum[:])
}

// A letterFile is a file that is being replayed.
type letterFile struct {
	deadletter.File
	content   *deadletter.Content
	originals map[digest]place // nil until one is needed

	digest       deadletter.Digest
	letters      int
	stored       []storedLetter // in order
	partlyStored map[int][]byte // the marks of a [progress], by position
}

type place struct {
	position int
	span     deadletter.Span
}

type storedLetter struct {
	position  int
	foreignID digest
}

// originalOf returns the first letter that asks for a whole message to be run again and holds it, or nil.
func (f *letterFile) originalOf(ctx context.Context, id digest) (*letter, error) {
	if f.originals == nil {
		f.originals = map[digest]place{}
		if err := f.content.Each(ctx, func(entry deadletter.Entry) error {
			if l := newLetter(f, entry); stage.NeedsMessage(l.Stage) && l.holdsMessage() && f.originals[l.rerunID()] == (place{}) {
				f.originals[l.rerunID()] = place{l.Position, l.Span}
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	at, found := f.originals[id]
	if !found {
		return nil, nil
	}
	entry, err := f.content.At(at.span)
	entry.Position = at.position
	return newLetter(f, entry), err
}
