package icebergsink

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/schema"
	"source-sqs/internal/table"
)

const unpartitioned = "none"

var (
	transformCall = regexp.MustCompile(`^(?i:(hour|day|month|year)s?|identity)\s*\(([^()]*)\)$`)

	errPartitionSyntax = errors.New("must be a column's name, hour(COLUMN), day(COLUMN), month(COLUMN), year(COLUMN) or none, as in day(_time)")
)

// A term is one item of partition_by.
type term struct {
	transform iceberg.Transform
	column    string
}

func (t term) isIdentity() bool { return t.transform.Equals(iceberg.IdentityTransform{}) }

func (t term) String() string {
	if t.isIdentity() {
		return t.column
	}
	return fmt.Sprintf("%s(%s)", t.transform, t.column)
}

// parsePartitionBy returns the default if there are no items. Its errors are worded to follow the option's name.
func parsePartitionBy(items []string) (terms []term, err error) {
	if len(items) == 0 {
		return []term{{iceberg.DayTransform{}, table.Time}}, nil
	}
	items = strings.Split(strings.Join(items, ","), ",")
	for _, item := range items {
		if item = strings.TrimSpace(item); strings.EqualFold(item, unpartitioned) {
			if len(items) > 1 {
				return nil, errors.New("has none beside other items: keep one or the other")
			}
			return nil, nil
		}
		t, err := parseTerm(item)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(terms, func(other term) bool { return strings.EqualFold(other.column, t.column) }) {
			return nil, fmt.Errorf("has the column %q twice: keep one", t.column)
		}
		terms = append(terms, t)
	}
	return terms, nil
}

func parseTerm(item string) (t term, err error) {
	t = term{iceberg.IdentityTransform{}, item}
	if call := transformCall.FindStringSubmatch(item); call != nil {
		if t.column = strings.TrimSpace(call[2]); call[1] != "" {
			t.transform, err = iceberg.ParseTransform(strings.ToLower(call[1]))
		}
	}
	if err != nil || t.column == "" || strings.ContainsAny(t.column, "()") {
		return term{}, errPartitionSyntax
	}
	return t, nil
}

// suits explains why a new table cannot have the term for a column. The error is worded to follow the option's name.
func (t term) suits(c table.Column) error {
	_, hourly := t.transform.(iceberg.HourTransform)
	switch {
	case c.List || c.Type == table.JSON:
		return fmt.Errorf("has %q, a column of type %s, which cannot divide rows: choose a column of single values", c.Name, c.TypeName())
	case t.isIdentity() && c.Name == table.ID:
		return errors.New("has _id, which would give each row a file of its own: choose a column with few values")
	case t.isIdentity() && c.Type == table.Timestamp:
		return fmt.Errorf("has %q, which would give each instant a file of its own: write %q", c.Name, term{iceberg.DayTransform{}, c.Name})
	case t.isIdentity(), c.Type == table.Timestamp, c.Type == table.Date && !hourly:
		return nil
	}
	return fmt.Errorf("has %q, but that column is of type %s: choose another, or give it the type timestamp in columns", t, c.TypeName())
}

// find returns the index of the field that the term names: by its column's name, in any letter case, or by its key.
func (t term) find(fields []table.Field) int {
	if i := slices.IndexFunc(fields, func(f table.Field) bool { return strings.EqualFold(f.Column.Name, t.column) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f table.Field) bool { return f.Key == t.column })
}

// unknown is the error of a term that names none of the fields.
func (t term) unknown(fields []table.Field) error {
	return fmt.Errorf("partition_by has %q, which is no column of the new table: %s", t.column, t.fix(fields))
}

func (t term) fix(fields []table.Field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Column.Name
	}
	fix := "correct it, or"
	if near := schema.Nearest(t.column, names); near != "" {
		fix = fmt.Sprintf("did you mean %q? Correct it, or", near)
	}
	return fix + " declare the column in columns"
}

// checkPartitioning refuses a table whose partitions are not those of the terms, in any order.
func (s *shape) checkPartitioning(terms []term) error {
	var has []string
	matched := 0
	for _, field := range s.metadata.Spec.Fields() {
		if field.Transform.Equals(iceberg.VoidTransform{}) {
			continue
		}
		source, _ := s.metadata.Schema.FindColumnName(field.SourceID())
		has = append(has, term{field.Transform, source}.String())
		if slices.ContainsFunc(terms, func(t term) bool {
			return t.transform.Equals(field.Transform) && isCalled(s.metadata, field.SourceID(), t.column)
		}) {
			matched++
		}
	}
	if matched == len(has) && matched == len(terms) {
		return nil
	}
	if len(has) == 0 {
		has = []string{unpartitioned}
	}
	return fmt.Errorf("partition_by applies only to a new table, and this one is partitioned by %q: remove it, or name another table", strings.Join(has, ", "))
}

// isCalled reports whether a column has or had a name, or takes the field of that name.
func isCalled(m *catalog.Metadata, id int, name string) bool {
	key, inferred := snapshot.InferredFrom(m, id)
	return inferred && key == name || slices.ContainsFunc(snapshot.NamesOf(m, id), func(own string) bool { return strings.EqualFold(own, name) })
}
