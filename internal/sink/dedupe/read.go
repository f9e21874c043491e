package dedupe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"

	"source-sqs/internal/sink/parquet"
)

// ErrUnreadable marks a file whose content cannot be read. It counts as holding nothing.
var ErrUnreadable = errors.New("the file cannot be read")

// ReadDocuments yields the documents of a file in the format that its name gives. Any error is [ErrUnreadable].
func ReadDocuments(name string, content *io.SectionReader, yield func(document []byte)) (err error) {
	if strings.HasSuffix(name, parquet.Extension) {
		err = parquet.ReadDocuments(content, content.Size(), yield)
	} else {
		err = readLines(content, strings.HasSuffix(name, ".gz"), yield)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return nil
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
