package icebergsink

import (
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/table"
)

// formatVersion is that of our properties and fingerprints, and not Iceberg's own.
const formatVersion = 1

// These properties of a table end in a field ID, so they follow a column that is renamed.
const (
	fieldProperty = "source-sqs.field." // the quoted key of the field that an inferred column takes
	nameProperty  = "source-sqs.name."  // the name that a standard or configured column was given
)

// record adds the properties that describe a new column.
func record(properties map[string]string, id int, f table.Field, inferred bool) {
	suffix := strconv.Itoa(id)
	if inferred {
		properties[fieldProperty+suffix] = strconv.QuoteToASCII(f.Key)
	} else {
		properties[nameProperty+suffix] = f.Column.Name
	}
	if f.Column.Type == table.JSON {
		properties[snapshot.JSONProperty(id)] = "true"
	}
}

func recordedKey(m *catalog.Metadata, id int) (key string, recorded bool) {
	key, err := strconv.Unquote(m.Properties[fieldProperty+strconv.Itoa(id)])
	return key, err == nil
}

// namesOf returns a column's name, and then those that it had before.
func namesOf(m *catalog.Metadata, id int) (names []string) {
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
