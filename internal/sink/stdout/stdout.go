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
	"source-sqs/internal/sink/stream"
)

// file is the part of *os.File that tells what an output is, and makes it durable.
type file interface {
	Name() string
	Stat() (fs.FileInfo, error)
	Sync() error
	Fd() uintptr
}

// New returns a sink that commits a document once it is written to out, and
// synced if out is a regular file. The first failure to do so ends the sink.
func New(out io.Writer) *stream.Writer {
	frame, sync := appendLine, func() error { return nil }
	partialLine := false
	if f, ok := out.(file); ok {
		switch info, err := f.Stat(); {
		case err != nil, info.Mode().IsRegular(): // in doubt, sync
			sync, partialLine = f.Sync, err == nil && endsInMidLine(f.Name(), info.Size())
		case info.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(f.Fd())):
			frame = appendTerminalLine
		default:
			stream.EnlargePipe(out)
		}
	}
	return stream.New(frame, func(batch *stream.Batch) error {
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
