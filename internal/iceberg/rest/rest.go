// Package rest keeps an Iceberg table's metadata in a server that follows the REST catalog specification.
package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

// Options names a catalog and one of its tables.
type Options struct {
	URL       *url.URL // what comes before /v1
	Warehouse string
	Prefix    string // what follows /v1, unless the catalog overrides it
	Namespace []string
	Table     string
	Client    *http.Client // it signs in, and keeps its secrets out of errors and of the bodies of refusals

	Location      string // of a new table; empty leaves it to the catalog
	NeedsLocation bool   // the catalog chooses none, so the default is a folder in the namespace's location
}

// A Catalog implements [catalog.Catalog]. It makes each request once, and leaves retries to its caller.
type Catalog struct {
	options Options
	client  http.Client

	settings    atomic.Pointer[settings]          // nil until the server has given them
	tableConfig atomic.Pointer[map[string]string] // from the latest answer that had one
}

// New makes no call.
func New(options Options) *Catalog {
	c := &Catalog{options: options}
	if options.Client != nil {
		c.client = *options.Client
	}
	c.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// name is the table's, for errors.
func (c *Catalog) name() string {
	return strings.Join(c.options.Namespace, ".") + "." + c.options.Table
}

// A tableAnswer is what loading, creating and committing return.
type tableAnswer struct {
	File     string            `json:"metadata-location"`
	Metadata json.RawMessage   `json:"metadata"`
	Config   map[string]string `json:"config"`
}

func (c *Catalog) callForTable(ctx context.Context, r request) (*catalog.Metadata, error) {
	var answer tableAnswer
	if err := c.call(ctx, r, &answer); err != nil {
		return nil, err
	}
	if len(answer.Metadata) == 0 {
		return nil, fmt.Errorf("%s: %s answered without the table's metadata", r.doing, c.options.URL.Host)
	}
	if answer.Config != nil {
		c.tableConfig.Store(&answer.Config)
	}
	return catalog.ParseMetadata(answer.File, answer.Metadata)
}

// Load implements [catalog.Catalog].
func (c *Catalog) Load(ctx context.Context) (*catalog.Metadata, error) {
	s, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	m, err := c.callForTable(ctx, request{doing: "loading the table " + c.name(), path: s.tablePath(c.options.Namespace, c.options.Table)})
	if refusedWith(err, http.StatusNotFound) {
		return nil, catalog.ErrNoTable
	}
	return m, err
}

// Check implements [catalog.Catalog]. Only a commit can prove that commits are allowed.
func (c *Catalog) Check(ctx context.Context) error {
	s, err := c.configure(ctx)
	if err != nil {
		return err
	}
	if len(s.Endpoints) > 0 && !slices.Contains(s.Endpoints, commitEndpoint) {
		return storage.Permanent(fmt.Errorf("the catalog at %s is read-only: use one that takes commits", c.options.URL.Host))
	}
	if _, err = c.Load(ctx); errors.Is(err, catalog.ErrNoTable) {
		_, err = c.newLocation(ctx, s)
	}
	return err
}

// RemoveOldMetadata does nothing, since the metadata files are the server's.
func (c *Catalog) RemoveOldMetadata(context.Context, *catalog.Metadata) error { return nil }
