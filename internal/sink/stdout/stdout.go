// Package stdout is the sink that writes documents as JSON Lines to standard output.
package stdout

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/term"

	"source-sqs/capture"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/stream"
)

// file is the part of *os.File that tells what an output is, and makes it durable.
type file interface {
	Name() string
	Stat() (fs.FileInfo, error)
	Sync() error
	Fd() uintptr
}

// New returns a sink for documents whose messages are then deleted. It commits a document
// once it is synced to a file, or a reader has handled it. The first failure ends the sink.
func New(out io.Writer) *stream.Writer {
	f, ok := out.(*os.File)
	if !ok || !hasReader(f) {
		return NewCopy(out)
	}
	sink.EnlargePipe(f)
	return stream.NewHandover(newReader(f, frameFor(f)))
}

// NewCopy is like [New], for documents that are also kept elsewhere. It does not wait for a reader.
func NewCopy(out io.Writer) *stream.Writer {
	sync, partialLine := func() error { return nil }, false
	if f, ok := out.(file); ok {
		if info, err := f.Stat(); err != nil || info.Mode().IsRegular() || info.Mode().Type() == fs.ModeDevice { // in doubt, sync
			sync, partialLine = f.Sync, err == nil && endsInMidLine(f.Name(), info.Size())
		}
	}
	sink.EnlargePipe(out)
	return stream.New(frameFor(out), func(batch *stream.Batch) error {
		if partialLine {
			batch.Frames, partialLine = slices.Insert(batch.Frames, 0, '\n'), false
		}
		if _, err := out.Write(batch.Frames); err != nil {
			return fmt.Errorf("writing documents: %w", err)
		}
		if err := sync(); err != nil {
			return fmt.Errorf("syncing documents: %w", err)
		}
		for _, receipt := range batch.Receipts {
			receipt.Commit()
		}
		return nil
	})
}

// Discards reports whether what is written to out goes nowhere. That is also true of a closed stdout,
// since Go opens the null device in its place.
func Discards(out io.Writer) bool {
	f, ok := out.(file)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && slices.ContainsFunc([]string{os.DevNull, "/dev/zero"}, func(path string) bool {
		device, err := os.Stat(path)
		return err == nil && os.SameFile(info, device)
	})
}

func hasReader(f file) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 || isTerminal(f)
}

func isTerminal(f file) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(f.Fd()))
}

func frameFor(out io.Writer) stream.FrameFunc {
	if f, ok := out.(file); ok && isTerminal(f) {
		return appendTerminalLine
	}
	return appendLine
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

func appendLine(dst []byte, item *capture.Item) []byte {
	return append(append(dst, item.Document...), '\n')
}

func appendTerminalLine(dst []byte, item *capture.Item) []byte {
	return append(logging.AppendPrintableJSON(dst, item.Document), '\n')
}
