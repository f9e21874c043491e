package rest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/rest"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/tests/icebergtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func optionsFor(server string) rest.Options {
	return rest.Options{URL: must(url.Parse(server)), Warehouse: icebergtest.Warehouse, Namespace: []string{"shop"}, Table: "orders"}
}

func schemaOf(id int, names ...string) *iceberg.Schema {
	var fields []iceberg.NestedField
	for i, name := range names {
		fields = append(fields, iceberg.NestedField{ID: i + 1, Name: name, Type: iceberg.PrimitiveTypes.String})
	}
	return iceberg.NewSchema(id, fields...)
}

func definition() catalog.Definition {
	return catalog.Definition{Schema: schemaOf(0, "a"), Spec: iceberg.NewPartitionSpec(), Properties: map[string]string{"owner": "us"}}
}

func appendTo(base *catalog.Metadata, id int64) catalog.Update {
	s := &catalog.Snapshot{ID: id, SequenceNumber: base.LastSequenceNumber + 1, TimestampMS: 1, ManifestList: "file:///list", Summary: map[string]string{"operation": "append"}}
	if base.Current != nil {
		s.ParentID = &base.Current.ID
	}
	return catalog.Update{Snapshot: s}
}

// A fixture is a table with the snapshots 1 and 2.
type fixture struct {
	*rest.Catalog
	t      *testing.T
	server *icebergtest.Server
	base   *catalog.Metadata
}

func newFixture(t *testing.T) fixture {
	server := icebergtest.Start(t, icebergtest.Options{})
	c := rest.New(optionsFor(server.URL))
	m := must(c.Create(t.Context(), definition()))
	for id := range int64(2) {
		m = must(c.Commit(t.Context(), m, appendTo(m, id+1)))
	}
	return fixture{c, t, server, m}
}

// post makes a request as another engine would.
func post(t *testing.T, server *icebergtest.Server, path, body string) {
	t.Helper()
	response, err := http.Post(server.URL+"/v1/"+url.QueryEscape(icebergtest.Warehouse)+path, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s", must(io.ReadAll(response.Body)))
	}
}

func (f fixture) otherEngine(updates string) {
	f.t.Helper()
	post(f.t, f.server, "/namespaces/shop/tables/orders", `{"updates":[`+updates+`]}`)
}

func wantPermanent(t *testing.T, err error, text string) {
	t.Helper()
	if !storage.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a permanent error with %q", err, text)
	}
}

func TestATableIsCreatedWithItsNamespaces(t *testing.T) {
	options := optionsFor(icebergtest.Start(t, icebergtest.Options{}).URL)
	options.Namespace, options.Table = []string{"a b+c", "é/%41", "x"}, "o?r#d/ers"
	c := rest.New(options)
	if _, err := c.Load(t.Context()); !errors.Is(err, catalog.ErrNoTable) || c.Check(t.Context()) != nil {
		t.Fatalf("before: %v", err)
	}
	created := must(c.Create(t.Context(), definition()))
	if loaded := must(c.Load(t.Context())); loaded.UUID != created.UUID || loaded.FormatVersion != 2 || loaded.Properties["owner"] != "us" || loaded.File == "" {
		t.Errorf("loaded %+v", loaded)
	}
	if _, err := c.Create(t.Context(), definition()); !errors.Is(err, catalog.ErrConflict) {
		t.Errorf("again: %v", err)
	}
}

func TestACatalogThatNeedsALocation(t *testing.T) {
	server := icebergtest.Start(t, icebergtest.Options{NeedsLocation: true})
	options := optionsFor(server.URL)
	options.NeedsLocation = true
	wantPermanent(t, rest.New(options).Check(t.Context()), "&location=")

	post(t, server, "/namespaces", `{"namespace":["shop"],"properties":{"location":"s3://lake/shop/"}}`)
	if got := must(rest.New(options).Create(t.Context(), definition())).Location; got != "s3://lake/shop/orders" {
		t.Errorf("in the namespace: %s", got)
	}
	options.Table, options.Location = "refunds", "s3://lake/refunds"
	if got := must(rest.New(options).Create(t.Context(), definition())).Location; got != options.Location {
		t.Errorf("as given: %s", got)
	}
}

func TestACommitIsConditionalOnItsBase(t *testing.T) {
	const (
		third  = `{"action":"add-snapshot","snapshot":{"snapshot-id":9,"parent-snapshot-id":2,"sequence-number":3,"manifest-list":"l","summary":{"operation":"append"}}},`
		setRef = `{"action":"set-snapshot-ref","ref-name":%q,"type":%q,"snapshot-id":%d}`
		schema = `{"action":"add-schema","schema":{"type":"struct","fields":[{"id":2,"name":"theirs","type":"long","required":false}]}}`
	)
	add := func(base *catalog.Metadata) catalog.Update { return appendTo(base, 3) }
	widen := func(*catalog.Metadata) catalog.Update { return catalog.Update{Schema: schemaOf(1, "a", "b")} }
	expire := func(*catalog.Metadata) catalog.Update { return catalog.Update{RemoveSnapshots: []int64{1}} }
	for name, c := range map[string]struct {
		before, meanwhile string
		update            func(*catalog.Metadata) catalog.Update
	}{
		"an append":           {"", third + fmt.Sprintf(setRef, "main", "branch", 9), add},
		"a rollback":          {"", fmt.Sprintf(setRef, "main", "branch", 1), expire},
		"another branch":      {"", third + fmt.Sprintf(setRef, "audit", "branch", 9), add},
		"a new schema":        {"", schema + `,{"action":"set-current-schema","schema-id":-1}`, add},
		"a field ID was used": {"", schema, widen},
		"a new tag":           {"", fmt.Sprintf(setRef, "keep", "tag", 1), expire},
		"a moved tag":         {fmt.Sprintf(setRef, "keep", "tag", 2), fmt.Sprintf(setRef, "keep", "tag", 1), expire},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.otherEngine(c.before)
			base := must(f.Load(t.Context()))
			f.otherEngine(c.meanwhile)
			before := must(f.Load(t.Context()))
			if _, err := f.Commit(t.Context(), base, c.update(base)); !errors.Is(err, catalog.ErrConflict) {
				t.Errorf("got %v, want a conflict", err)
			}
			if must(f.Load(t.Context())).File != before.File {
				t.Error("the table changed")
			}
		})
	}
}

func TestACommitToAReplacedTableConflicts(t *testing.T) {
	f := newFixture(t)
	if _, err := newFixture(t).Commit(t.Context(), f.base, appendTo(f.base, 3)); !errors.Is(err, catalog.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestEachUpdateIsApplied(t *testing.T) {
	f := newFixture(t)
	f.otherEngine(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":2,"min-snapshots-to-keep":7}`)
	base := must(f.Load(t.Context()))
	const large = 1<<63 - 1
	update := appendTo(base, large)
	update.Schema, update.Properties, update.RemoveSnapshots = schemaOf(1, "a", "b"), map[string]string{"k": "v"}, []int64{1}
	m := must(f.Commit(t.Context(), base, update))
	if m.Current.ID != large || len(m.Snapshots) != 2 || m.Schema.NumFields() != 2 || m.LastColumnID != 2 || m.Properties["k"] != "v" {
		t.Errorf("got %+v", m)
	}
	if kept := m.Refs[catalog.MainBranch].MinSnapshotsToKeep; kept == nil || *kept != 7 {
		t.Error("the branch lost its retention")
	}
}

func TestAnUnknownOutcomeIsNeitherSuccessNorConflict(t *testing.T) {
	for _, fault := range []icebergtest.Fault{icebergtest.Unavailable, icebergtest.LoseAnswer, icebergtest.FailAfter, icebergtest.Forget, icebergtest.ApplyLate} {
		f := newFixture(t)
		f.server.OnCommit(func() icebergtest.Fault { return fault })
		for _, update := range []catalog.Update{appendTo(f.base, 3), {Schema: schemaOf(1, "a", "b")}} {
			if _, err := f.Commit(t.Context(), f.base, update); err == nil || errors.Is(err, catalog.ErrConflict) || storage.IsPermanent(err) {
				t.Errorf("fault %d: got %v", fault, err)
			}
		}
	}
}

// answering returns a catalog whose server has a configuration, and gives every other request to handle.
func answering(t *testing.T, config string, handle http.HandlerFunc) *rest.Catalog {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/config" {
			_, _ = io.WriteString(w, config)
		} else {
			handle(w, r)
		}
	}))
	t.Cleanup(server.Close)
	options := optionsFor(server.URL)
	options.Namespace = []string{"a", "b"}
	return rest.New(options)
}

func TestRefusalsAreClassified(t *testing.T) {
	for status, fix := range map[int]string{307: "redirect", 400: "warehouse", 401: "token", 403: "credentials", 404: "path", 408: "", 429: "", 500: "", 503: ""} {
		_, err := answering(t, "{}", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "<html>", status)
		}).Load(t.Context())
		if err == nil || errors.Is(err, catalog.ErrNoTable) || storage.IsPermanent(err) != (fix != "") || !strings.Contains(err.Error(), fix) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	_, err := answering(t, "{}", func(w http.ResponseWriter, _ *http.Request) {
		spaces := strings.Repeat(" ", 1<<20)
		for range rest.MaxAnswerBytes>>20 + 1 {
			_, _ = io.WriteString(w, spaces)
		}
	}).Load(t.Context())
	wantPermanent(t, err, "larger than")
}

func TestPathsFollowTheConfiguration(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                                     "/v1/namespaces/a%1Fb/tables/orders",
		`{"defaults":{"prefix":"catalogs/1:x"}}`: "/v1/catalogs/1:x/namespaces/a%1Fb/tables/orders",
		`{"overrides":{"prefix":"main|w?%2F%"}}`: "/v1/main%7Cw%3F%2F%25/namespaces/a%1Fb/tables/orders",
		`{"overrides":{"namespace-separator":"%2E","uri":"none://x"}}`: "/v1/namespaces/a%2Eb/tables/orders",
	} {
		asked := make(chan string, 1)
		_, _ = answering(t, config, func(_ http.ResponseWriter, r *http.Request) { asked <- r.RequestURI }).Load(t.Context())
		if got := <-asked; got != want {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}

func TestCheckFindsAWrongWarehouseAndAReadOnlyCatalog(t *testing.T) {
	options := optionsFor(icebergtest.Start(t, icebergtest.Options{Endpoints: []string{"GET /v1/{prefix}/namespaces"}}).URL)
	wantPermanent(t, rest.New(options).Check(t.Context()), "read-only")
	options.Warehouse = "other"
	wantPermanent(t, rest.New(options).Check(t.Context()), "check the warehouse")
}
