package snapshot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/table"
)

const (
	// CreatedByProperty is set on the tables that source-sqs created.
	CreatedByProperty = "source-sqs.format-version"
	// OurVersion is its value: the version of our properties and fingerprints, and not Iceberg's own.
	OurVersion = "1"
)

// These properties of a table end in a field ID, so they follow a column that is renamed.
const (
	fieldProperty = "source-sqs.field." // the quoted key of the field that an inferred column takes
	nameProperty  = "source-sqs.name."  // the name that a standard or configured column was given
	jsonProperty  = "source-sqs.json."  // "true" if the column's strings are JSON
)

// Ours reports whether source-sqs created the table.
func Ours(m *catalog.Metadata) bool { return m.Properties[CreatedByProperty] == OurVersion }

// RecordColumn adds the properties that describe a new column.
func RecordColumn(properties map[string]string, id int, f table.Field, inferred bool) {
	suffix := strconv.Itoa(id)
	if inferred {
		properties[fieldProperty+suffix] = strconv.QuoteToASCII(f.Key)
	} else {
		properties[nameProperty+suffix] = f.Column.Name
	}
	if f.Column.Type == table.JSON {
		properties[jsonProperty+suffix] = "true"
	}
}

// HoldsJSON reports whether a column's strings are JSON.
func HoldsJSON(m *catalog.Metadata, id int) bool {
	return m.Properties[jsonProperty+strconv.Itoa(id)] == "true"
}

// InferredFrom returns the key of the field that a column takes, if it was inferred.
func InferredFrom(m *catalog.Metadata, id int) (key string, inferred bool) {
	key, err := strconv.Unquote(m.Properties[fieldProperty+strconv.Itoa(id)])
	return key, err == nil
}

// NamesOf returns a column's name, and then those that it had before.
func NamesOf(m *catalog.Metadata, id int) (names []string) {
	for _, schema := range append([]*iceberg.Schema{m.Schema}, m.Schemas...) {
		if name, ok := schema.FindColumnName(id); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if name, ok := m.Properties[nameProperty+strconv.Itoa(id)]; ok { // old schemas expire
		names = append(names, name)
	}
	return names
}

// FindColumns returns the ID of each top-level column, or 0. It looks for the name, then for that in another letter
// case, and then for a column that was renamed from it.
func FindColumns(m *catalog.Metadata, names ...string) []int {
	ids, fields := make([]int, len(names)), m.Schema.Fields()
	for _, matches := range []func(iceberg.NestedField, string) bool{
		func(f iceberg.NestedField, name string) bool { return f.Name == name },
		func(f iceberg.NestedField, name string) bool { return strings.EqualFold(f.Name, name) },
		func(f iceberg.NestedField, name string) bool { return slices.Contains(NamesOf(m, f.ID), name) },
	} {
		for i, name := range names {
			for _, f := range fields {
				if ids[i] == 0 && matches(f, name) && !slices.Contains(ids, f.ID) {
					ids[i] = f.ID
				}
			}
		}
	}
	return ids
}
