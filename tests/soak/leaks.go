package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// Every value that is to be masked begins with this, so even a truncated one is found.
const secret = "s3cr3t"

// leaks are the places that have a masked value.
type leaks struct {
	places   []string
	searched int
}

func (l *leaks) search(place string, content []byte) {
	l.searched++
	if bytes.Contains(append(content, place...), []byte(secret)) {
		l.places = append(l.places, place)
	}
}

// searchFolder looks in the logs, the dead letters, the archive and the temporary files.
func (l *leaks) searchFolder(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return l.searchFile(path, bytes.NewReader(content))
	})
}

// searchFile looks in a file's name and bytes, and in what they expand to if it is gzip or Parquet.
func (l *leaks) searchFile(name string, file *bytes.Reader) error {
	var content bytes.Buffer
	_, _ = file.WriteTo(&content) // neither can fail
	if text, err := gzip.NewReader(io.NewSectionReader(file, 0, file.Size())); err == nil {
		_, _ = content.ReadFrom(text) // a kill may have cut it short
	} else if filepath.Ext(name) == ".parquet" {
		if err := writeValues(&content, file); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	l.search(name, content.Bytes())
	return nil
}

func writeValues(out *bytes.Buffer, content *bytes.Reader) error {
	file, err := parquet.OpenFile(content, content.Size())
	if err != nil {
		return err
	}
	reader := parquet.NewReader(file)
	_, err = parquet.CopyRows(parquet.RowWriterFunc(func(rows []parquet.Row) (int, error) {
		for _, row := range rows {
			for _, value := range row {
				out.Write(value.Bytes())
			}
		}
		return len(rows), nil
	}), reader)
	return errors.Join(err, reader.Close())
}

func (l *leaks) check() error {
	if len(l.places) > 0 {
		return fmt.Errorf("%d places have a masked value, such as %s", len(l.places), l.places[0])
	}
	return nil
}
