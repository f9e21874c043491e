package format

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// A Mode says where to split. The zero Mode does not: the whole input is one piece.
type Mode struct {
	lines, json bool
	path        []string // the keys that lead to the array
}

// pathStep matches .name, ."any key" and .["any key"].
var pathStep = regexp.MustCompile(`^(?:\.([\pL\pN_$@-]+)|\.("(?:[^"\\]|\\.)*")|\.?\[("(?:[^"\\]|\\.)*")\])`)

var errMode = errors.New(`must be lines, json, or the path of an array, such as .Records, .detail.items or ."odd key"`)

// ParseMode reads "", "lines", "json" or a path such as ".a.b". Its error continues a sentence that starts
// with the option's name.
func ParseMode(text string) (Mode, error) {
	switch strings.ToLower(text) {
	case "":
		return Mode{}, nil
	case "lines":
		return Mode{lines: true}, nil
	case "json", ".[]":
		return Mode{json: true}, nil
	}
	if text[0] != '.' {
		return Mode{}, errMode
	}
	mode := Mode{json: true}
	for rest := strings.TrimSuffix(text, "[]"); rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			return Mode{}, errMode
		}
		key := step[1]
		if key == "" && json.Unmarshal([]byte(step[2]+step[3]), &key) != nil {
			return Mode{}, errMode
		}
		mode.path, rest = append(mode.path, key), rest[len(step[0]):]
	}
	return mode, nil
}

// Path returns the keys that lead to the array, if the mode has one.
func (m Mode) Path() []string { return m.path }
