package format

import (
	"errors"
	"fmt"
	"strings"

	"source-sqs/internal/jsonwalk"
)

// A Mode says where to split. The zero Mode does not: the whole input is one piece.
type Mode struct {
	lines, json bool
	path        []string // the keys that lead to the array
}

var errMode = errors.New(`must be lines, json, or the path of an array, such as .Records, .detail.items or ."odd key"`)

// ParseMode reads "", "lines", "json" or a path such as ".a.b". Its error continues a sentence that starts
// with the option's name.
func ParseMode(text string) (Mode, error) {
	switch strings.ToLower(text) {
	case "":
		return Mode{}, nil
	case "lines":
		return Mode{lines: true}, nil
	case "json":
		return Mode{json: true}, nil
	}
	path, ok := jsonwalk.ParsePath(text)
	if !ok {
		return Mode{}, errMode
	}
	if last := len(path) - 1; path[last].Kind == jsonwalk.Every { // which is what splitting does anyway
		path = path[:last]
	}
	mode := Mode{json: true}
	for _, step := range path {
		if step.Kind != jsonwalk.ByKey {
			return Mode{}, fmt.Errorf("%w: the path cannot go through another array, with [0] or []", errMode)
		}
		mode.path = append(mode.path, step.Key)
	}
	return mode, nil
}

// Path returns the keys that lead to the array, if the mode has one.
func (m Mode) Path() []string { return m.path }
