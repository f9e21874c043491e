package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink/destinations"
)

// OpenTable loads an Iceberg table that exists. It writes nothing.
func (p *Pipeline) OpenTable(ctx context.Context, target destinations.Target) (*snapshot.Table, *catalog.Metadata, error) {
	var m *catalog.Metadata
	table, err := target.OpenTable(ctx, p.env(p.Bindings))
	if err == nil {
		m, err = table.Load(ctx)
	}
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		return nil, nil, fmt.Errorf("there is no table at %s: give the URL that the sink has, or that of the table's catalog if it has one", target.Address.Name)
	case err != nil:
		return nil, nil, fmt.Errorf("the table %s cannot be read: %w", target.Address.Name, err)
	}
	return table, m, nil
}

// checkSinksAreElsewhere refuses a sink that is a table under another name, or that writes in its location.
func (p *Pipeline) checkSinksAreElsewhere(ctx context.Context, m *catalog.Metadata) error {
	for _, t := range destinations.Targets(p.File) {
		inside := false
		if t.Address.Path+t.Address.Bucket != "" {
			location, err := storage.LocationOf(t.Address)
			inside = err == nil && strings.HasPrefix(storage.Canonical(location)+"/", storage.Canonical(m.Location)+"/")
		}
		if !inside && t.IsTable() {
			_, other, err := p.OpenTable(ctx, t) // opening the sink reports an error, or creates the table
			inside = err == nil && other.UUID == m.UUID
		}
		if inside {
			return ErrSinkInArchive
		}
	}
	return nil
}
