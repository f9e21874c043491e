package deadletter

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"source-sqs/internal/object"
)

// removeTimeout is how long one file may take to remove or rewrite.
const removeTimeout = 5 * time.Minute

var (
	// entryEnd matches the closing brace of an entry, with the alreadyStored that an earlier replay put before it.
	entryEnd = regexp.MustCompile(`(,\s*"alreadyStored":\s*"[^"]*")?\s*}$`)

	errChanged    = errors.New("it has changed since it was read")
	errNotRegular = errors.New("it is not a regular file")
)

// TakeOut removes the letters at some positions, which are in ascending order, from a file that still has the given
// digest. It deletes the file if no letter is left, and otherwise replaces it in one step, so a crash loses none.
// It sets [Entry.AlreadyStored] of the letters at the positions in alreadyStored.
func (r *Reader) TakeOut(ctx context.Context, f File, digest Digest, positions []int, alreadyStored map[int][]byte) (deleted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	var rest []byte
	target, err := r.rewritable(f)
	if err == nil {
		unreadable := r.Read(ctx, f, func(c *Content) {
			if c.Digest != digest {
				err = errChanged
			} else if deleted = len(positions) == c.Len; !deleted {
				rest, err = c.without(ctx, positions, alreadyStored)
			}
		})
		err = cmp.Or(unreadable, err)
	}
	switch {
	case err != nil:
	case deleted:
		err = r.store.Remove(ctx, f.object.Key)
	default:
		err = r.store.Put(ctx, target, "application/json", rest)
	}
	if err != nil {
		return false, fmt.Errorf("the stored letters cannot be removed from %s: %w", f.URL, err)
	}
	return deleted, nil
}

// rewritable returns the key under which a file is replaced. For a link, that is the file that it leads to.
func (r *Reader) rewritable(f File) (string, error) {
	if r.store != (object.Disk{}) {
		return f.object.Key, nil
	}
	if info, err := os.Stat(f.object.Key); err == nil && !info.Mode().IsRegular() {
		return "", errNotRegular
	}
	return filepath.EvalSymlinks(f.object.Key)
}

// without returns the file without some of its entries. The rest keeps its wrapper, its white space and its encoding.
func (c *Content) without(ctx context.Context, positions []int, alreadyStored map[int][]byte) ([]byte, error) {
	text, err := io.ReadAll(io.NewSectionReader(c.text, 0, c.text.Size()))
	if err != nil {
		return nil, err
	}
	rest := slices.Clone(text[:c.First.Span.start])
	previousEnd, keptAny := int64(0), false
	err = c.Each(ctx, func(e Entry) error {
		if _, out := slices.BinarySearch(positions, e.Position); !out {
			if keptAny {
				rest = append(rest, text[previousEnd:e.Span.start]...) // the comma
			}
			rest, keptAny = append(rest, withAlreadyStored(text[e.Span.start:e.Span.end], alreadyStored[e.Position])...), true
		}
		previousEnd = e.Span.end
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.encoding.NewEncoder().Bytes(append(rest, text[previousEnd:]...))
}

func withAlreadyStored(entry, marks []byte) []byte {
	if marks == nil {
		return entry
	}
	return entryEnd.ReplaceAllLiteral(entry, []byte(`,"alreadyStored":"`+base64.StdEncoding.EncodeToString(marks)+`"}`))
}
