// Package catalog holds an Iceberg table's metadata, and the ways to change it atomically.
package catalog

import (
	"context"
	"errors"

	"github.com/apache/iceberg-go"
)

var (
	// ErrNoTable means that the table does not exist.
	ErrNoTable = errors.New("the table does not exist")
	// ErrConflict means that another writer came first, and that nothing was changed.
	ErrConflict = errors.New("another writer changed the table first")
)

// A Catalog keeps the current metadata of one table. It is safe for concurrent use.
type Catalog interface {
	// Load returns the metadata as of the call, or [ErrNoTable].
	Load(ctx context.Context) (*Metadata, error)
	// Check looks for what would make a commit fail or be lost. It changes no table.
	Check(ctx context.Context) error
	// Create returns [ErrConflict] if the table exists.
	Create(ctx context.Context, table Definition) (*Metadata, error)
	// Commit applies an update that was made for base, and returns the result. It makes one attempt. After any error
	// but [ErrConflict], the update may have been applied, or may still be, unless another commit comes first.
	Commit(ctx context.Context, base *Metadata, update Update) (*Metadata, error)
	// RemoveOldMetadata deletes the metadata files that are no longer needed, unless a server does that.
	RemoveOldMetadata(ctx context.Context, current *Metadata) error
}

// A Definition describes a new table. A catalog may renumber its fields.
type Definition struct {
	Schema     *iceberg.Schema
	Spec       iceberg.PartitionSpec
	Properties map[string]string
}

// An Update is the changes of one commit. Every field is optional.
type Update struct {
	Schema          *iceberg.Schema // becomes the current one; its ID and those of its new fields are unused in the base
	Properties      map[string]string
	Snapshot        *Snapshot // becomes the head of the main branch
	RemoveSnapshots []int64
}
