package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// An archive is the path of the file sink. It is a symbolic link, so that an outage can begin and end atomically.
type archive string

func (a archive) folder() string { return string(a) + ".files" }

func (a archive) file() string { return string(a) + ".down" }

func (a archive) create() error {
	return errors.Join(os.Mkdir(a.folder(), 0o700), os.WriteFile(a.file(), nil, 0o600), a.setDown(false))
}

// setDown points the link at a file, so that nothing can be made beneath it, as when a volume is unmounted.
func (a archive) setDown(down bool) error {
	target, link := a.folder(), string(a)+".next"
	if down {
		target = a.file()
	}
	if err := os.Symlink(target, link); err != nil {
		return err
	}
	return os.Rename(link, string(a))
}

// read returns the documents of the finished files.
func (a archive) read() (documents []document, err error) {
	paths, err := filepath.Glob(filepath.Join(a.folder(), "*.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		found, err := readGzipFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

func readGzipFile(path string) (documents []document, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(text); ; {
		var d document
		if err := decoder.Decode(&d); err == io.EOF {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
}
