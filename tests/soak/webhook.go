package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A webhook is the server of the HTTP sink. It rejects a batch that has poison in it.
type webhook struct {
	mu     sync.Mutex
	stored []document
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	batch, err := readLines(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // a kill cut the request short
	}
	if slices.ContainsFunc(batch, func(d document) bool { return d.Poison }) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stored = append(h.stored, batch...)
}

func (h *webhook) read() []document {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.stored)
}

// readLines reads JSON Lines to their end.
func readLines(text io.Reader) (documents []document, err error) {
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

// readLetters returns the documents that the webhook rejected.
func readLetters(folder string) (documents []document, err error) {
	paths, err := filepath.Glob(filepath.Join(folder, "dlq-*.json"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var letters []struct{ FailedData struct{ Document document } }
		if err := json.Unmarshal(content, &letters); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, letter := range letters {
			documents = append(documents, letter.FailedData.Document)
		}
	}
	return documents, nil
}
