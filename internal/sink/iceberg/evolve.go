package icebergsink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

const (
	// maxShapeAge is how long a batch may be staged without a look for another engine's changes.
	maxShapeAge = time.Second

	nameMappingProperty = "schema.name-mapping.default"
)

// currentShape returns the table's shape, with every configured column. If there is no table, it creates one for the records.
func (d *destination) currentShape(ctx context.Context, records []*sink.Record) (*shape, error) {
	if err := d.shaping.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.shaping.Release(1)
	m := d.table.Latest()
	if time.Since(d.loadedAt) > maxShapeAge {
		var err error
		// A table that vanishes later may be on a volume that will come back, so it is not created again.
		if m, err = d.table.Load(ctx); errors.Is(err, catalog.ErrNoTable) && d.shape.Load() == nil {
			m, err = d.create(ctx, records)
		} else if errors.Is(err, catalog.ErrNoTable) {
			err = storage.Permanent(errors.New("the table is gone: bring it back, or restart to create a new one"))
		}
		if err != nil {
			return nil, err
		}
		d.loadedAt = time.Now()
	}
	return d.reshape(m, nil)
}

// reshape replaces the shape, and keeps its aliases. The caller holds shaping.
func (d *destination) reshape(m *catalog.Metadata, aliases map[string]bool) (*shape, error) {
	old := d.shape.Load()
	if old != nil && old.metadata == m && len(aliases) == 0 {
		return old, nil
	}
	s, err := d.accept(m)
	if err != nil {
		return nil, err
	}
	if old != nil {
		known := map[string]bool{}
		for _, a := range old.aliases {
			known[a.key] = true
		}
		s = s.withAliases(known)
	}
	s = s.withAliases(aliases)
	d.shape.Store(s)
	return s, nil
}

// extend returns a shape that has what a batch needs, as far as there is room. Aliases come first, since they may
// change which documents are rejected, and those get no columns.
func (d *destination) extend(ctx context.Context, needs needs) (*shape, error) {
	if err := d.shaping.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.shaping.Release(1)
	if len(needs.aliases) > 0 {
		return d.reshape(d.table.Latest(), needs.aliases)
	}
	m, err := d.alter(ctx, func(base *catalog.Metadata) (catalog.Update, error) {
		s, err := d.reshape(base, nil)
		if err != nil {
			return catalog.Update{}, err
		}
		fields, _ := inference().NewFields(s.set, s.usesName, needs.documents)
		return s.addColumns(slices.DeleteFunc(fields, func(f table.Field) bool {
			_, isAlias := s.aliasFor(f.Key) // of a column that another writer has just added
			return isAlias
		}))
	})
	if err != nil {
		return nil, err
	}
	return d.reshape(m, nil)
}

// alter commits a change of columns by itself, before any file uses them, so that writers which race never share an ID.
func (d *destination) alter(ctx context.Context, plan func(base *catalog.Metadata) (catalog.Update, error)) (*catalog.Metadata, error) {
	return d.table.Commit(ctx, uuid.New(), func(_ context.Context, base *catalog.Metadata) (snapshot.Change, error) {
		update, err := plan(base)
		return snapshot.Change{Update: update}, err
	})
}

// usesName reports whether a column or a partition field has a name.
func (s *shape) usesName(name string) bool {
	for _, spec := range s.metadata.Specs {
		for _, field := range spec.Fields() {
			if strings.EqualFold(field.Name, name) {
				return true
			}
		}
	}
	_, found := s.metadata.Schema.FindFieldByNameCaseInsensitive(name)
	return found
}

// addColumns returns the update that adds the missing configured columns, and the inferred ones.
func (s *shape) addColumns(inferred []table.Field) (update catalog.Update, err error) {
	var fields []table.Field
	for _, column := range s.missing {
		if s.usesName(column.Name) {
			return update, storage.Permanent(fmt.Errorf("columns has %q, a name that the table uses for something else: choose another, and name the field with from", column.Name))
		}
		fields = append(fields, table.Field{Column: column})
	}
	if fields = append(fields, inferred...); len(fields) == 0 {
		return update, nil
	}
	m, schemaID := s.metadata, 0
	for _, schema := range m.Schemas {
		schemaID = max(schemaID, schema.ID+1)
	}
	added := newColumns(fields, m.LastColumnID)
	update.Schema = iceberg.NewSchemaWithIdentifiers(schemaID, m.Schema.IdentifierFieldIDs, append(m.Schema.Fields(), added...)...)
	update.Properties = map[string]string{}
	for i, f := range fields {
		snapshot.RecordColumn(update.Properties, added[i].ID, f, i >= len(s.missing))
	}
	if mapping, has := m.Properties[nameMappingProperty]; has {
		update.Properties[nameMappingProperty], err = extendMapping(mapping, added)
	}
	return update, err
}

// withMissing returns the shape that the table will have once the missing columns are added.
func (s *shape) withMissing() (*shape, error) {
	update, err := s.addColumns(nil)
	if err != nil {
		return nil, err
	}
	m, err := s.metadata.Apply(update, time.Now())
	if err != nil {
		return nil, err
	}
	return s.newShape(m)
}

// extendMapping adds columns to the mapping by which other engines read files that have no field IDs.
func extendMapping(text string, added []iceberg.NestedField) (string, error) {
	const root = -1
	var mapping iceberg.NameMapping
	err := json.Unmarshal([]byte(text), &mapping)
	if err == nil {
		mapping, err = iceberg.UpdateNameMapping(mapping, nil, map[int][]iceberg.NestedField{root: added})
	}
	if err != nil {
		return "", storage.Permanent(fmt.Errorf("cannot add columns, since the table's property %s is invalid: correct it, or remove it: %w", nameMappingProperty, err))
	}
	extended, err := json.Marshal(mapping)
	return string(extended), err
}
