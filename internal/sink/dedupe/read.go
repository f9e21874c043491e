package dedupe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"

	"source-sqs/internal/sink/parquet"
)

// ErrUnreadable marks a file whose content cannot be read. It counts as holding nothing.
var ErrUnreadable = errors.New("the file cannot be read")

// ReadDocuments yields the documents of a file in the format that its name gives. Any error but
// one of the file system, which may be transient, is [ErrUnreadable].
func ReadDocuments(name string, content *io.SectionReader, yield func(document []byte)) (err error) {
	if strings.HasSuffix(name, parquet.Extension) {
		err = parquet.ReadDocuments(content, content.Size(), func(document []byte) error {
			yield(document)
			return nil
		})
	} else {
		err = readLines(content, strings.HasSuffix(name, ".gz"), yield)
	}
	if _, ofFileSystem := errors.AsType[*fs.PathError](err); err != nil && !ofFileSystem {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}

func readLines(content io.Reader, gzipped bool, yield func(line []byte)) (err error) {
	if gzipped {
		if content, err = gzip.NewReader(content); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt32)
	for lines.Scan() {
		yield(lines.Bytes())
	}
	return lines.Err()
}
