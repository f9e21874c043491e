// Package stdout is the destination that writes documents as JSON Lines to standard output.
package stdout

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/term"

	"source-sqs/internal/logging"
	"source-sqs/internal/sink"
)

// file is the part of *os.File that tells what an output is, and makes it durable.
type file interface {
	Name() string
	Stat() (fs.FileInfo, error)
	Sync() error
	Fd() uintptr
}

// A destination writes to a file, or to a reader.
type destination struct {
	out         io.Writer
	sync        func() error // nil unless out is a file
	partialLine bool         // out ends in the middle of a line
	terminal    bool
	reader      *reader // nil unless a line counts as stored only once it has been read
}

// New returns the destination for documents whose messages are then deleted. It stores
// a document once that is synced to a file, or a reader has handled it.
func New(out io.Writer) sink.Destination {
	d := newDestination(out)
	if f, ok := out.(*os.File); ok && hasReader(f) {
		d.reader = &reader{out: f, sent: sink.NewSignal()}
	}
	return d
}

// NewCopy is like [New], for documents that are also kept elsewhere. It does not wait for a reader.
func NewCopy(out io.Writer) sink.Destination { return newDestination(out) }

func newDestination(out io.Writer) *destination {
	d := &destination{out: out}
	if f, ok := out.(file); ok {
		d.terminal = isTerminal(f)
		if info, err := f.Stat(); err != nil || info.Mode().IsRegular() || info.Mode().Type() == fs.ModeDevice { // in doubt, sync
			d.sync, d.partialLine = f.Sync, err == nil && endsInMidLine(f.Name(), info.Size())
		}
	}
	sink.EnlargePipe(out)
	return d
}

// Traits has no flush age: what arrives during one write goes out with the next.
func (d *destination) Traits() sink.Traits {
	traits := sink.Traits{Kind: "stdout", FlushBytes: 1 << 20, Writers: 1, Stream: true}
	if d.reader != nil {
		traits.Settler = d.reader
	}
	return traits
}

func (*destination) Check(context.Context) error { return nil }
func (*destination) Close() error                { return nil }

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	lines := batch.Lines()
	if d.terminal {
		lines = printableLines(batch)
	}
	if d.reader != nil {
		return d.reader.send(ctx, batch, lines)
	}
	if d.partialLine {
		lines, d.partialLine = slices.Concat([]byte("\n"), lines), false
	}
	if _, err := d.out.Write(lines); err != nil {
		return fmt.Errorf("writing documents: %w", err)
	}
	if d.sync != nil {
		if err := d.sync(); err != nil {
			return fmt.Errorf("syncing documents: %w", err)
		}
	}
	return nil
}

func hasReader(f file) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 || isTerminal(f)
}

func isTerminal(f file) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(f.Fd()))
}

// endsInMidLine reports whether a crash or a full disk may have left half a line,
// which would corrupt the first document that is appended to it.
func endsInMidLine(path string, size int64) bool {
	if size == 0 {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = f.Close() }()
	var last [1]byte
	_, err = f.ReadAt(last[:], size-1)
	return err != nil || last[0] != '\n'
}

func printableLines(batch *sink.Batch) (lines []byte) {
	for _, r := range batch.Records {
		lines = append(logging.AppendPrintableJSON(lines, r.Document), '\n')
	}
	return lines
}
