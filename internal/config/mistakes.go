package config

import (
	"fmt"
	"strings"

	"source-sqs/internal/schema"
)

// A Mistake is one thing wrong with a file. It holds none of the file's values.
type Mistake struct {
	schema.Place
	text string
}

// String writes FILE:LINE: TEXT, which editors can follow.
func (m Mistake) String() string {
	if m.Line == 0 {
		return m.File + ": " + m.text
	}
	return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.text)
}

// Mistakes is the error of [Load].
type Mistakes []Mistake //nolint:errname // callers use it as the list that it is

// Error gives each mistake a line.
func (ms Mistakes) Error() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		lines[i] = m.String()
	}
	return strings.Join(lines, "\n")
}

func mistake(at schema.Place, format string, args ...any) Mistakes {
	return Mistakes{{at, fmt.Sprintf(format, args...)}}
}

func tooDeep(at schema.Place) Mistakes { return mistake(at, "the file %v", schema.DepthError{}) }
