package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Container is what a file's content is packed in.
type Container string

// The containers. Those that are compressions have the names of their steps in decode.
const (
	Plain   Container = ""
	Gzip    Container = "gzip"
	Zstd    Container = "zstd"
	Zlib    Container = "zlib"
	Bzip2   Container = "bzip2"
	Snappy  Container = "snappy"
	Zip     Container = "zip"
	Parquet Container = "parquet"
)

const magicBytes = 4

// ContainerOf goes by the first bytes and not the name, since a file may have been unpacked or renamed.
func ContainerOf(file io.ReaderAt) (Container, error) {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, magicBytes))
	return recognise(start), err
}

// recognise knows the containers that sinks write.
func recognise(start []byte) Container {
	var header zstd.Header
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(start, []byte("PAR1")):
		return Parquet
	case !errors.Is(header.Decode(append(make([]byte, 0, zstd.HeaderMaxSize), start...)[:zstd.HeaderMaxSize]), zstd.ErrMagicMismatch):
		return Zstd
	}
	return Plain
}

// PackingOf returns Gzip, Zstd or Zip, with whose first bytes no text starts, or else Plain.
func PackingOf(content []byte) Container {
	switch container := compressionOf(content[:min(len(content), magicBytes)], ""); container {
	case Gzip, Zstd, Zip:
		return container
	default:
		return Plain
	}
}

// compressionOf returns the compression of content that starts with sample, or Plain.
func compressionOf(sample []byte, name string) Container {
	switch container := recognise(sample[:min(len(sample), magicBytes)]); {
	case container == Parquet:
		return Plain
	case container != Plain:
		return container
	case hasPrefix(sample, zipEntryMagic), hasPrefix(sample, zipEndMagic):
		return Zip
	case isBzip2(sample):
		return Bzip2
	case isZlib(sample):
		return Zlib
	case hasPrefix(sample, snappyFramedMagic), hasPrefix(sample, snappyJavaMagic), isHadoopSnappy(sample),
		strings.HasSuffix(name, ".snappy") && hasControls(sample):
		return Snappy
	}
	return Plain
}

func hasPrefix(sample []byte, prefix string) bool { return bytes.HasPrefix(sample, []byte(prefix)) }

// Gunzip returns the content of a stored file, which may be gzipped.
// Unlike [Splitter.Object], it allows nothing that another reader of the file might stop at.
func Gunzip(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	if start, err := buffered.Peek(magicBytes); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if recognise(start) != Gzip {
		return buffered, nil
	}
	content, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("the file is not valid gzip: %w", err)
	}
	return content, nil
}

// UTF8 removes a byte order mark, and converts the text if the mark is that of UTF-16.
func UTF8(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}
