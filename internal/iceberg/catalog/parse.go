package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/klauspost/compress/gzip"

	"source-sqs/internal/iceberg/storage"
)

const (
	maxMetadataSize = 256 << 20 // once decompressed
	startSize       = 2 << 10   // enough for a location and the fields that tell versions apart
	gzipMagic       = "\x1f\x8b"
)

// ParseMetadata reads the content of a metadata file, which may be gzipped. Its errors are permanent.
func ParseMetadata(file string, data []byte) (*Metadata, error) {
	return parseAfter(nil, file, data)
}

// parseAfter shares the schemas of an earlier version, if there is one, since those are slow to parse.
func parseAfter(earlier *Metadata, file string, data []byte) (*Metadata, error) {
	m := &Metadata{File: file, start: startOf(data)}
	err := m.parse(data, cmp.Or(earlier, &Metadata{}))
	switch {
	case err == nil:
		return m, nil
	case m.FormatVersion > WrittenFormat:
		return nil, m.CheckWritable()
	}
	return nil, storage.Permanent(fmt.Errorf("the table's metadata %q is not valid: %w; restore that file, or name another table", file, err))
}

func startOf(data []byte) []byte { return bytes.Clone(data[:min(len(data), startSize)]) }

func decompress(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(reader, maxMetadataSize+1))
	if len(data) > maxMetadataSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxMetadataSize>>20)
	}
	return data, err
}

// fields reads the members of a JSON object, and keeps the first error.
type fields struct {
	rest map[string]json.RawMessage
	err  error
}

func (f *fields) decode(name string, raw json.RawMessage, into any) {
	if raw == nil || f.err != nil {
		return
	}
	if err := json.Unmarshal(raw, into); err != nil {
		f.err = fmt.Errorf("%s: %w", name, err)
	}
}

// read leaves the member in rest.
func (f *fields) read(name string, into any) { f.decode(name, f.rest[name], into) }

// take removes the member from rest.
func (f *fields) take(name string, into any) {
	f.read(name, into)
	delete(f.rest, name)
}

func (f *fields) takeList(name string) (list []json.RawMessage) {
	f.take(name, &list)
	return list
}

func (f *fields) takeEntries(name string) (entries []entry) {
	for _, raw := range f.takeList(name) {
		e := entry{raw: raw}
		f.decode(name, raw, &e)
		entries = append(entries, e)
	}
	return entries
}

func (f *fields) require(holds bool, problem string) {
	if !holds && f.err == nil {
		f.err = errors.New(problem)
	}
}

func (m *Metadata) parse(data []byte, earlier *Metadata) error {
	data, err := decompress(data)
	if err != nil {
		return err
	}
	f := new(fields)
	if err := json.Unmarshal(data, &f.rest); err != nil {
		return err
	}
	var updated int64
	f.take("format-version", &m.FormatVersion)
	f.take("table-uuid", &m.UUID)
	f.take("location", &m.Location)
	f.take("last-sequence-number", &m.LastSequenceNumber)
	f.take("last-updated-ms", &updated)
	f.take("last-column-id", &m.LastColumnID)
	f.take("properties", &m.Properties)
	m.Location, m.LastUpdated = strings.TrimRight(m.Location, "/"), time.UnixMilli(updated)
	f.require(m.FormatVersion > 0, "it has no format-version")
	f.require(m.Location != "", "it has no location")
	f.require(m.UUID != "" || m.FormatVersion == 1, "it has no table-uuid")

	m.parseSchemas(f, earlier)
	m.parseSpecs(f)
	m.parseSnapshots(f)
	m.stored.snapshotLog, m.stored.metadataLog = f.takeEntries("snapshot-log"), f.takeEntries("metadata-log")
	m.stored.statistics, m.stored.partitions = f.takeEntries("statistics"), f.takeEntries("partition-statistics")
	m.stored.other, m.StatisticsFiles = f.rest, m.stored.statisticsFiles()
	return f.err
}

func (m *Metadata) parseSchemas(f *fields, earlier *Metadata) {
	var current int
	var only json.RawMessage // of format version 1
	f.take("current-schema-id", &current)
	f.take("schema", &only)
	list := f.takeList("schemas")
	hasOnlyOne := len(list) == 0 && only != nil
	if hasOnlyOne {
		list = append(list, only)
	}
	m.stored.schemas = make(map[int]json.RawMessage, len(list))
	for _, raw := range list {
		schema := new(iceberg.Schema)
		if i := slices.IndexFunc(earlier.Schemas, func(s *iceberg.Schema) bool { return bytes.Equal(earlier.stored.schemas[s.ID], raw) }); i >= 0 {
			schema = earlier.Schemas[i]
		} else {
			f.decode("schemas", raw, schema)
		}
		f.require(m.stored.schemas[schema.ID] == nil, "two schemas have the same ID")
		m.Schemas, m.stored.schemas[schema.ID] = append(m.Schemas, schema), raw
		if schema.ID == current || hasOnlyOne {
			m.Schema = schema
		}
	}
	f.require(m.Schema != nil, "it lacks its current schema")
	f.require(m.Schema == nil || m.Schema.HighestFieldID() <= m.LastColumnID, "a column's ID is beyond last-column-id") // a new column would share it
}

func (m *Metadata) parseSpecs(f *fields) {
	var specs []iceberg.PartitionSpec
	var current int
	f.read("partition-specs", &specs)
	f.read("default-spec-id", &current)
	if only := f.rest["partition-spec"]; len(specs) == 0 && only != nil { // of format version 1
		f.decode("partition-spec", fmt.Appendf(nil, `[{"fields":%s}]`, only), &specs)
	}
	m.Specs = make(map[int]iceberg.PartitionSpec, len(specs))
	for _, spec := range specs {
		m.Specs[spec.ID()] = spec
	}
	var found bool
	m.Spec, found = m.Specs[current]
	f.require(found, "it lacks its default partition spec")
}

func (m *Metadata) parseSnapshots(f *fields) {
	current := int64(noSnapshot)
	f.take("current-snapshot-id", &current)
	f.read("refs", &m.stored.refs)
	f.take("refs", &m.Refs)
	if m.Refs == nil {
		m.Refs = map[string]Ref{}
	}
	if main, ok := m.Refs[MainBranch]; ok {
		f.require(current == noSnapshot || current == main.SnapshotID, "its main branch is not at its current snapshot")
		current = main.SnapshotID
	} else if current != noSnapshot {
		m.Refs[MainBranch] = Ref{SnapshotID: current, Type: "branch"}
	}

	list := f.takeList("snapshots")
	m.stored.snapshots = make(map[int64]json.RawMessage, len(list))
	for _, raw := range list {
		s := new(Snapshot)
		f.decode("snapshots", raw, s)
		f.require(m.stored.snapshots[s.ID] == nil, "two snapshots have the same ID")
		f.require(s.SequenceNumber <= m.LastSequenceNumber, "a snapshot's sequence number is beyond the last one")
		m.Snapshots, m.stored.snapshots[s.ID] = append(m.Snapshots, s), raw
		if s.ID == current {
			m.Current = s
		}
	}
	slices.SortStableFunc(m.Snapshots, func(a, b *Snapshot) int { return cmp.Compare(a.SequenceNumber, b.SequenceNumber) })
	f.require(m.Current != nil || current == noSnapshot, "it lacks its current snapshot")
}
