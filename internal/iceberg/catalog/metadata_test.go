package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/storage"
)

// foreign has what other engines write and this one does not, with a field that no version knows at each level.
const foreign = `{
	"format-version": 2, "table-uuid": "0e3d5f0a-52a4-4a0c-9d3b-7a1f6f1c2b11", "location": "s3://b/t", "unknown": {"n": 9007199254740993},
	"last-sequence-number": 2, "last-updated-ms": 2000, "last-column-id": 2, "current-schema-id": 1,
	"schemas": [
		{"type": "struct", "schema-id": 0, "fields": [{"id": 2, "name": "dropped", "type": "int", "required": false}]},
		{"type": "struct", "schema-id": 1, "identifier-field-ids": [1], "fields": [{"id": 1, "name": "id", "type": "long", "required": true, "unknown": 1}]}],
	"default-spec-id": 0, "last-partition-id": 1000,
	"partition-specs": [{"spec-id": 0, "unknown": 2, "fields": [{"source-id": 1, "field-id": 1000, "name": "b", "transform": "bucket[4]"}]}],
	"default-sort-order-id": 1,
	"sort-orders": [{"order-id": 1, "fields": [{"source-id": 1, "transform": "identity", "direction": "desc", "null-order": "nulls-last"}]}],
	"properties": {"owner": "them"}, "current-snapshot-id": 22,
	"refs": {"main": {"snapshot-id": 22, "type": "branch", "min-snapshots-to-keep": 7, "unknown": 3}, "t": {"snapshot-id": 11, "type": "tag", "max-ref-age-ms": 5}},
	"snapshots": [
		{"snapshot-id": 11, "sequence-number": 1, "timestamp-ms": 1000, "manifest-list": "s3://b/t/1", "summary": {"operation": "append"}, "unknown": 4},
		{"snapshot-id": 22, "parent-snapshot-id": 11, "sequence-number": 2, "timestamp-ms": 2000, "manifest-list": "s3://b/t/2", "summary": {"operation": "append"}}],
	"snapshot-log": [{"snapshot-id": 11, "timestamp-ms": 1000, "unknown": 5}, {"snapshot-id": 22, "timestamp-ms": 2000}],
	"metadata-log": [{"metadata-file": "s3://b/t/metadata/v1.metadata.json", "timestamp-ms": 1000}],
	"statistics": [{"snapshot-id": 11, "statistics-path": "s3://b/t/11.puffin", "blob-metadata": []}, {"snapshot-id": 22, "statistics-path": "s3://b/t/22.puffin"}],
	"partition-statistics": [{"snapshot-id": 22, "statistics-path": "s3://b/t/22.parquet", "file-size-in-bytes": 9}]
}`

const firstFormat = `{"format-version": 1, "location": "/t", "last-updated-ms": 1, "last-column-id": 1, "current-snapshot-id": null,
	"schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]},
	"partition-spec": [{"source-id": 1, "name": "id", "transform": "identity"}]}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func schemaOf(id, columns int) *iceberg.Schema {
	var fields []iceberg.NestedField
	for i := range columns {
		fields = append(fields, iceberg.NestedField{ID: i + 1, Name: fmt.Sprint("c", i), Type: iceberg.PrimitiveTypes.Int64})
	}
	return iceberg.NewSchema(id, fields...)
}

func definition() Definition { return Definition{Schema: schemaOf(0, 1)} }

func appendTo(m *Metadata, id int64) Update {
	s := &Snapshot{ID: id, SequenceNumber: m.LastSequenceNumber + 1, ManifestList: "/list", Summary: map[string]string{"operation": "append"}, SchemaID: &m.Schema.ID}
	if m.Current != nil {
		s.ParentID = &m.Current.ID
	}
	return Update{Snapshot: s}
}

func encoded(t *testing.T, m *Metadata) string {
	t.Helper()
	text, err := m.MarshalJSON()
	must(t, err)
	return string(text)
}

func parsed(t *testing.T, text string) *Metadata {
	t.Helper()
	m, err := ParseMetadata("previous.json", []byte(text))
	must(t, err)
	return m
}

// applied also checks that m is unchanged, and reads the result back.
func applied(t *testing.T, m *Metadata, u Update) *Metadata {
	t.Helper()
	before := encoded(t, m)
	next, err := m.Apply(u, time.UnixMilli(500))
	must(t, err)
	if encoded(t, m) != before {
		t.Fatal("the base was changed")
	}
	return parsed(t, encoded(t, next))
}

func members(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&object))
	return object
}

func TestACommitKeepsWhatOthersWrote(t *testing.T) {
	m := parsed(t, foreign)
	want := strings.NewReplacer(
		`"last-sequence-number": 2, "last-updated-ms": 2000`, `"last-sequence-number": 3, "last-updated-ms": 2001`,
		`"current-snapshot-id": 22`, `"current-snapshot-id": 33`,
		`"main": {"snapshot-id": 22`, `"main": {"snapshot-id": 33`,
		`"append"}}]`, `"append"}}, {"snapshot-id": 33, "parent-snapshot-id": 22, "sequence-number": 3, "timestamp-ms": 2001,
			"manifest-list": "/list", "summary": {"operation": "append"}, "schema-id": 1}]`,
		`"timestamp-ms": 2000}]`, `"timestamp-ms": 2000}, {"snapshot-id": 33, "timestamp-ms": 2001}]`,
		`"timestamp-ms": 1000}]`, `"timestamp-ms": 1000}, {"metadata-file": "previous.json", "timestamp-ms": 2000}]`,
	).Replace(foreign)
	if got := encoded(t, applied(t, m, appendTo(m, 33))); !reflect.DeepEqual(members(t, got), members(t, want)) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestRemovingASnapshotLeavesNoGapInTheLogAndNoStatistics(t *testing.T) {
	m := parsed(t, foreign)
	m = applied(t, m, appendTo(m, 33))
	m = applied(t, m, Update{RemoveSnapshots: []int64{22}})
	if log := m.stored.snapshotLog; len(m.Snapshots) != 2 || len(log) != 1 || log[0].SnapshotID != 33 {
		t.Errorf("%d snapshots, and the log %v", len(m.Snapshots), log)
	}
	if !slices.Equal(m.StatisticsFiles, []string{"s3://b/t/11.puffin"}) {
		t.Errorf("statistics: %q", m.StatisticsFiles)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	m := newMetadata("/t", definition(), time.UnixMilli(0))
	for i := 1; i <= 104; i++ {
		if i < 20 {
			m = applied(t, m, Update{Schema: schemaOf(i, i+1)})
		}
		u := appendTo(m, int64(i))
		u.RemoveSnapshots = []int64{int64(i - 2)}
		if m = applied(t, m, u); len(m.Schemas) > 2 || i > 1 && i < 20 && m.Schemas[0].ID != *m.Snapshots[0].SchemaID {
			t.Fatalf("after %d commits, the schemas are %v", i, m.Schemas)
		}
	}
	if len(m.stored.metadataLog) != 100 || len(m.stored.snapshotLog) != 2 || m.LastColumnID != 20 {
		t.Errorf("got %s", encoded(t, m))
	}
	if m = applied(t, m, Update{Properties: map[string]string{previousVersionsProperty: "0"}}); len(m.stored.metadataLog) != 1 {
		t.Errorf("the log has %d versions", len(m.stored.metadataLog))
	}
}

func TestAnUpdateThatWouldDamageTheTableIsRefused(t *testing.T) {
	m := parsed(t, foreign)
	for name, u := range map[string]Update{
		"a used schema ID":       {Schema: schemaOf(0, 1)},
		"a used snapshot ID":     appendTo(m, 11),
		"a used sequence number": {Snapshot: &Snapshot{ID: 33, SequenceNumber: 2, ParentID: &m.Current.ID}},
		"no parent":              {Snapshot: &Snapshot{ID: 33, SequenceNumber: 3}},
		"removing a tag":         {RemoveSnapshots: []int64{11}},
		"removing the head":      {RemoveSnapshots: []int64{22}},
	} {
		if _, err := m.Apply(u, time.Now()); !storage.IsPermanent(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOtherFormatVersionsAreReadButNotChanged(t *testing.T) {
	for version, text := range map[int]string{1: firstFormat, 3: strings.Replace(foreign, `"format-version": 2`, `"format-version": 3`, 1)} {
		m := parsed(t, text)
		if _, err := m.Apply(Update{}, time.Now()); m.Spec.NumFields() != 1 || !strings.Contains(fmt.Sprint(err), fmt.Sprint("format version ", version)) {
			t.Errorf("version %d: %v, %v", version, m.Spec, err)
		}
	}
}

func TestDamagedMetadataIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		foreign[:100]:           "unexpected end",
		"null":                  "no format-version",
		gzipMagic:               "EOF",
		`{"format-version": 4}`: "format version 4",
		strings.Replace(foreign, `"last-column-id": 2`, `"last-column-id": 0`, 1):             "last-column-id",
		strings.Replace(foreign, `"current-schema-id": 1`, `"current-schema-id": 9`, 1):       "current schema",
		strings.Replace(foreign, `"current-snapshot-id": 22`, `"current-snapshot-id": 11`, 1): "main branch",
		strings.Replace(foreign, `"sequence-number": 2`, `"sequence-number": 3`, 1):           "sequence number",
	} {
		if _, err := ParseMetadata("f", []byte(text)); !storage.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzParseMetadata changes one member of a valid file at a time, since the fuzzer spends its time on shortening a long input.
func FuzzParseMetadata(f *testing.F) {
	var templates []string
	add := func(template, value string) {
		f.Add(uint8(len(templates)), value)
		templates = append(templates, template)
	}
	add("%s", `{"format-version":1}`)
	for _, text := range []string{foreign, firstFormat} {
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &members); err != nil {
			f.Fatal(err)
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			add(fmt.Sprintf("%s,%q:%%s}", strings.TrimSuffix(text, "}"), name), strings.Join(strings.Fields(string(members[name])), ""))
		}
	}
	f.Fuzz(func(t *testing.T, template uint8, value string) {
		text := fmt.Sprintf(templates[int(template)%len(templates)], value)
		m, err := ParseMetadata("f", []byte(text))
		if err != nil {
			return
		}
		next, err := m.Apply(appendTo(m, 33), time.UnixMilli(0))
		if err != nil {
			return
		}
		if again := parsed(t, encoded(t, next)); again.Current.ID != 33 || len(again.Snapshots) != len(m.Snapshots)+1 || !again.Schema.Equals(m.Schema) {
			t.Errorf("read back as %s", encoded(t, again))
		}
	})
}
