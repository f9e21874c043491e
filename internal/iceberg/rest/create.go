package rest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

type newTable struct {
	Name       string                 `json:"name"`
	Location   string                 `json:"location,omitempty"`
	Schema     *iceberg.Schema        `json:"schema"`
	Spec       *iceberg.PartitionSpec `json:"partition-spec"`
	Staged     bool                   `json:"stage-create"`
	Properties map[string]string      `json:"properties"`
}

type namespace struct {
	Levels     []string          `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

// Create implements [catalog.Catalog]. It also creates the namespace, if that is missing.
func (c *Catalog) Create(ctx context.Context, table catalog.Definition) (*catalog.Metadata, error) {
	s, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	body := newTable{Name: c.options.Table, Schema: table.Schema, Spec: &table.Spec, Properties: map[string]string{"format-version": "2"}}
	maps.Copy(body.Properties, table.Properties)
	if body.Location, err = c.newLocation(ctx, s); err != nil {
		return nil, err
	}
	if err := c.ensureNamespace(ctx, s, c.options.Namespace); err != nil {
		return nil, err
	}
	m, err := c.callForTable(ctx, request{doing: "creating the table " + c.name(), path: s.namespacePath(c.options.Namespace) + "/tables", body: body})
	if refusedWith(err, http.StatusConflict) {
		return nil, catalog.ErrConflict
	}
	return m, err
}

// newLocation is empty if the catalog is to choose.
func (c *Catalog) newLocation(ctx context.Context, s *settings) (string, error) {
	if c.options.Location != "" || !c.options.NeedsLocation {
		return c.options.Location, nil
	}
	found, err := c.loadNamespace(ctx, s, c.options.Namespace)
	if err != nil && !refusedWith(err, http.StatusNotFound) {
		return "", err
	}
	if folder := found.Properties["location"]; folder != "" {
		return strings.TrimRight(folder, "/") + "/" + c.options.Table, nil
	}
	return "", storage.Permanent(fmt.Errorf("the table %s does not exist, and the catalog needs to be told where to create it: add &location=s3://BUCKET/PREFIX to the URL", c.name()))
}

func (c *Catalog) loadNamespace(ctx context.Context, s *settings, levels []string) (found namespace, err error) {
	err = c.call(ctx, request{doing: "looking for the namespace " + strings.Join(levels, "."), path: s.namespacePath(levels)}, &found)
	return found, err
}

// ensureNamespace creates the missing levels, outermost first.
func (c *Catalog) ensureNamespace(ctx context.Context, s *settings, levels []string) error {
	if len(levels) == 0 {
		return nil
	}
	switch _, err := c.loadNamespace(ctx, s, levels); {
	case refusedWith(err, http.StatusForbidden): // creating a table in it may still be allowed
		return nil
	case !refusedWith(err, http.StatusNotFound):
		return err
	}
	if err := c.ensureNamespace(ctx, s, levels[:len(levels)-1]); err != nil {
		return err
	}
	err := c.call(ctx, request{doing: "creating the namespace " + strings.Join(levels, "."), path: s.namespacesPath(), body: namespace{levels, map[string]string{}}}, nil)
	if refusedWith(err, http.StatusConflict) {
		return nil
	}
	return err
}
