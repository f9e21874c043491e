package config

import (
	"fmt"
	"strings"
)

// A place is a line of a file, or with line 0 the whole of it.
type place struct {
	file string
	line int
}

// A Mistake is one thing wrong with a file. It holds none of the file's values.
type Mistake struct {
	place
	text string
}

// String writes FILE:LINE: TEXT, which editors can follow.
func (m Mistake) String() string {
	if m.line == 0 {
		return m.file + ": " + m.text
	}
	return fmt.Sprintf("%s:%d: %s", m.file, m.line, m.text)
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

func (p place) mistake(format string, args ...any) Mistakes {
	return Mistakes{{p, fmt.Sprintf(format, args...)}}
}
