package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// MarshalJSON returns the content of a metadata file.
func (m *Metadata) MarshalJSON() ([]byte, error) {
	current := int64(noSnapshot)
	if m.Current != nil {
		current = m.Current.ID
	}
	w := &jsonWriter{text: []byte("{")}
	// These come first, so that the start of a file identifies it.
	w.member("format-version", w.encode(m.FormatVersion))
	w.member("table-uuid", w.encode(m.UUID))
	w.member("last-sequence-number", w.encode(m.LastSequenceNumber))
	w.member("last-updated-ms", w.encode(m.LastUpdated.UnixMilli()))
	w.member("current-snapshot-id", w.encode(current))
	w.member("last-column-id", w.encode(m.LastColumnID))
	w.member("current-schema-id", w.encode(m.Schema.ID))
	w.member("location", w.encode(m.Location))
	if len(m.Properties) > 0 {
		w.member("properties", w.encode(m.Properties))
	}
	for _, name := range slices.Sorted(maps.Keys(m.stored.other)) {
		w.member(name, m.stored.other[name])
	}
	refs := make(map[string]json.RawMessage, len(m.Refs))
	for name, ref := range m.Refs {
		refs[name] = w.storedOr(m.stored.refs[name], ref)
	}
	w.member("refs", w.encode(refs))
	w.list("schemas", len(m.Schemas), func(i int) []byte { return w.storedOr(m.stored.schemas[m.Schemas[i].ID], m.Schemas[i]) })
	w.list("snapshots", len(m.Snapshots), func(i int) []byte { return w.storedOr(m.stored.snapshots[m.Snapshots[i].ID], m.Snapshots[i]) })
	w.entries("snapshot-log", m.stored.snapshotLog)
	w.entries("metadata-log", m.stored.metadataLog)
	w.entries("statistics", m.stored.statistics)
	w.entries("partition-statistics", m.stored.partitions)
	return append(w.text, '}'), w.err
}

// A jsonWriter builds an object from JSON that is known to be valid, which encoding/json would scan again. It keeps the first error.
type jsonWriter struct {
	text []byte
	err  error
}

func (w *jsonWriter) encode(value any) []byte {
	text, err := json.Marshal(value)
	w.err = cmp.Or(w.err, err)
	return text
}

func (w *jsonWriter) storedOr(stored json.RawMessage, value any) []byte {
	if stored != nil {
		return stored
	}
	return w.encode(value)
}

func (w *jsonWriter) member(name string, value []byte) {
	if len(w.text) > len("{") {
		w.text = append(w.text, ',')
	}
	w.text = append(append(append(w.text, w.encode(name)...), ':'), value...)
}

func (w *jsonWriter) list(name string, length int, element func(int) []byte) {
	w.member(name, []byte("["))
	for i := range length {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		w.text = append(w.text, element(i)...)
	}
	w.text = append(w.text, ']')
}

func (w *jsonWriter) entries(name string, entries []entry) {
	w.list(name, len(entries), func(i int) []byte { return entries[i].raw })
}
