// Package snapshot reads an Iceberg table's manifests, and commits changes to its set of files.
package snapshot

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

// A Table is one Iceberg table. It is safe for concurrent use. Its commits take turns, so they conflict only with
// those of other processes.
type Table struct {
	catalog       catalog.Catalog
	files         *storage.Storage
	manifestBytes int64 // the size at which a manifest is full

	turn   chan struct{} // full while a commit has the turn
	reload bool          // another writer has probably changed the table; guarded by turn

	mu       sync.Mutex
	latest   *catalog.Metadata
	observed int // how often latest was set
	head     manifestList
	commits  map[uuid.UUID]*commit // those that are running, or whose outcome is unknown
}

// Open makes no call.
func Open(cat catalog.Catalog, files *storage.Storage) *Table {
	return &Table{
		catalog:       cat,
		files:         files,
		manifestBytes: manifestBytes,
		turn:          make(chan struct{}, 1),
		commits:       map[uuid.UUID]*commit{},
	}
}

// Storage is where the table's files are.
func (t *Table) Storage() *storage.Storage { return t.files }

// Catalog keeps the table's metadata.
func (t *Table) Catalog() catalog.Catalog { return t.catalog }

// Load asks the catalog for the current metadata.
func (t *Table) Load(ctx context.Context) (*catalog.Metadata, error) {
	return t.observe(func() (*catalog.Metadata, error) { return t.catalog.Load(ctx) })
}

// Latest is the newest metadata that was loaded or committed, or nil.
func (t *Table) Latest() *catalog.Metadata {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest
}

// observe keeps the result of a call to the catalog, unless a call that overlapped it had a newer one.
func (t *Table) observe(call func() (*catalog.Metadata, error)) (*catalog.Metadata, error) {
	t.mu.Lock()
	before := t.observed
	t.mu.Unlock()

	m, err := call()
	if err != nil {
		return nil, err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.observed == before || !older(m, t.latest) {
		t.latest = m
		t.observed++
	}
	return m, nil
}

func older(a, b *catalog.Metadata) bool {
	if a.LastSequenceNumber != b.LastSequenceNumber {
		return a.LastSequenceNumber < b.LastSequenceNumber
	}
	return a.LastUpdated.Before(b.LastUpdated)
}

func sameVersion(a, b *catalog.Metadata) bool {
	return a == b || a != nil && b != nil && a.File != "" && a.File == b.File && a.UUID == b.UUID
}
