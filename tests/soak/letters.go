package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// letters are what the dead-letter store holds.
type letters struct {
	refused []document      // by the database
	damaged map[string]bool // the keys of the objects of which a row could not be read
}

func readLetters(folder string) (letters, error) {
	found := letters{damaged: map[string]bool{}}
	paths, err := filepath.Glob(filepath.Join(folder, "dlq-*.json"))
	if err != nil {
		return found, err
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return found, err
		}
		var file []struct{ FailedData json.RawMessage }
		if err := json.Unmarshal(content, &file); err != nil {
			return found, fmt.Errorf("%s: %w", path, err)
		}
		for _, letter := range file {
			if err := found.add(letter.FailedData); err != nil {
				return found, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return found, nil
}

func (l *letters) add(failedData []byte) error {
	var letter struct {
		Sink     string
		Document document
	}
	if err := json.Unmarshal(failedData, &letter); err != nil {
		return err
	}
	switch letter.Sink {
	case "database":
		l.refused = append(l.refused, letter.Document)
	case "": // under a mask, a stage's letter has only the notification
		l.damaged[string(objectKey.Find(failedData))] = true
	}
	return nil
}

// check takes the keys of the objects that were sent with a damaged row.
func (l *letters) check(damaged []string) error {
	for _, key := range damaged {
		if !l.damaged[key] {
			return fmt.Errorf("the damaged row of %s has no dead letter", key)
		}
	}
	return nil
}
