package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	tables "source-sqs/internal/table"
	"source-sqs/internal/toolbox/triage"
)

var errNoColumns = errors.New("no document in the sample has a field with a value, so there are no columns to print: " +
	"check that there are messages, and see what the stages make of them with --explain")

func (o *peekOutput) sample(doc []byte) error {
	o.columns.Add(doc)
	if o.preview.Totals.Documents == o.flags.maxDocuments {
		return triage.ErrEnough
	}
	return nil
}

func (o *peekOutput) printColumns() error {
	fields, overflow := o.columns.Fields(nil)
	if keys := o.columns.Untyped(); len(keys) > 0 {
		o.app.log.Warnf("These fields were only null or [] in the sample, so add their columns yourself: %s", quoteKeys(keys))
	}
	if len(fields) == 0 {
		return errNoColumns
	}
	if overflow {
		o.app.log.Warnf("The sample has more than %d fields, so only the most common have columns", len(fields))
	}
	return o.app.showOn(o.out, columnsOption(fields), pretty)
}

// quoteKeys names no more fields than a table has columns.
func quoteKeys(keys []string) string {
	var quoted []string
	for _, key := range keys[:min(len(keys), tables.DefaultMaxColumns)] {
		quoted = append(quoted, strconv.Quote(key))
	}
	if more := len(keys) - len(quoted); more > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(quoted, ", ")
}

// A columnsOption is a sink's columns option, as a configuration file has it.
type columnsOption []tables.Field

func (c columnsOption) String() string {
	var text strings.Builder
	text.WriteString("columns:\n")
	for _, field := range c {
		text.WriteString("  " + field.YAML() + "\n")
	}
	return text.String()
}

func (c columnsOption) MarshalJSON() ([]byte, error) {
	columns := map[string]any{} // a spec, or its type alone
	for _, field := range c {
		if spec := field.Spec(); spec.From == "" {
			columns[field.Column.Name] = spec.Type
		} else {
			columns[field.Column.Name] = spec
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // for list<TYPE>
	err := encoder.Encode(map[string]any{"columns": columns})
	return text.Bytes(), err
}
