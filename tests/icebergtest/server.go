// Package icebergtest is an Iceberg REST catalog for tests. It checks each commit's requirements, can be told to
// fail, and shares no code with the client that it tests.
package icebergtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Warehouse is the only one. Like the ARN of a table bucket, it needs escaping.
const (
	Warehouse = "arn:aws:s3tables:us-east-1:123456789012:bucket/lake"
	prefix    = "arn%3Aaws%3As3tables%3Aus-east-1%3A123456789012%3Abucket%2Flake"
)

// Options describes a server. The zero value lets anyone in, and keeps tables in a temporary folder.
type Options struct {
	Auth          Auth
	Root          string            // the location under which tables go
	NeedsLocation bool              // as Glue does
	TableConfig   map[string]string // given with each table
	Endpoints     []string          // those that it says it has
}

// A Fault is what happens to a commit.
type Fault int

// The faults.
const (
	None        Fault = iota
	Conflict          // it is refused with 409
	Unavailable       // it is refused with 503
	LoseAnswer        // it is applied, and the connection is closed
	FailAfter         // it is applied, and the answer is 500
	Forget            // it is not applied, and the answer is 200
	ApplyLate         // the answer is 504, and it is tried just before the next commit
)

// A Server is a running catalog.
type Server struct {
	URL string

	options Options

	mu         sync.Mutex
	namespaces map[string]map[string]string // their properties, by their levels joined with the separator
	tables     map[string]*table
	onCommit   func() Fault
	late       []func()
	tokens     map[string]bool
	issued     int
}

// Start serves until the test ends.
func Start(t *testing.T, options Options) *Server {
	options.Root = cmp.Or(options.Root, "file://"+filepath.ToSlash(t.TempDir()))
	s := &Server{
		options: options, onCommit: func() Fault { return None },
		namespaces: map[string]map[string]string{}, tables: map[string]*table{}, tokens: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /catalog/v1/oauth/tokens", s.issueToken)
	for pattern, handle := range map[string]handler{
		"GET /catalog/v1/config":                                          s.config,
		"POST /catalog/v1/{prefix}/namespaces":                            s.createNamespace,
		"GET /catalog/v1/{prefix}/namespaces/{namespace}":                 s.loadNamespace,
		"POST /catalog/v1/{prefix}/namespaces/{namespace}/tables":         s.createTable,
		"GET /catalog/v1/{prefix}/namespaces/{namespace}/tables/{table}":  s.loadTable,
		"POST /catalog/v1/{prefix}/namespaces/{namespace}/tables/{table}": s.commit,
	} {
		mux.HandleFunc(pattern, s.serve(handle))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/catalog"
	return s
}

// SinkURL names a table, which is NAMESPACE.NAME.
func (s *Server) SinkURL(table string) string {
	return "iceberg+" + s.URL + "?warehouse=" + Warehouse + "&table=" + table
}

// OnCommit has choose decide the fate of each commit. Its calls do not overlap, and it must not call the server.
func (s *Server) OnCommit(choose func() Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onCommit = choose
}

// A refusal is an error as the specification words it.
type refusal struct {
	Code    int    `json:"code"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

func refuse(code int, kind, format string, args ...any) *refusal {
	return &refusal{code, kind + "Exception", fmt.Sprintf(format, args...)}
}

// A handler runs with the server locked.
type handler func(r *http.Request, body []byte) (answer any, refused *refusal)

func (s *Server) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var answer any
		refused := s.authenticate(r, body)
		if given := r.PathValue("prefix"); refused == nil && given != "" && given != Warehouse {
			refused = refuse(http.StatusBadRequest, "BadRequest", "unknown prefix %s", given)
		}
		if refused == nil {
			answer, refused = handle(r, body)
		}
		w.Header().Set("Content-Type", "application/json")
		if refused != nil {
			w.WriteHeader(refused.Code)
			answer = map[string]*refusal{"error": refused}
		}
		_ = json.NewEncoder(w).Encode(answer) // the client may have gone
	}
}

func decode(body []byte, into any) *refusal {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return refuse(http.StatusBadRequest, "BadRequest", "%v", err)
	}
	return nil
}

func (s *Server) config(r *http.Request, _ []byte) (any, *refusal) {
	if r.URL.Query().Get("warehouse") != Warehouse {
		return nil, refuse(http.StatusNotFound, "NoSuchWarehouse", "no such warehouse")
	}
	answer := map[string]any{"defaults": map[string]string{"prefix": "overridden"}, "overrides": map[string]string{"prefix": prefix}}
	if s.options.Endpoints != nil {
		answer["endpoints"] = s.options.Endpoints
	}
	return answer, nil
}

const separator = "\x1f"

type namespace struct {
	Levels     []string          `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

func (s *Server) createNamespace(_ *http.Request, body []byte) (any, *refusal) {
	created := namespace{Properties: map[string]string{}}
	if refused := decode(body, &created); refused != nil {
		return nil, refused
	}
	name := strings.Join(created.Levels, separator)
	if i := strings.LastIndex(name, separator); i >= 0 && s.namespaces[name[:i]] == nil {
		return nil, refuse(http.StatusNotFound, "NoSuchNamespace", "its parent does not exist")
	}
	if s.namespaces[name] != nil {
		return nil, refuse(http.StatusConflict, "AlreadyExists", "the namespace exists")
	}
	s.namespaces[name] = created.Properties
	return created, nil
}

func (s *Server) loadNamespace(r *http.Request, _ []byte) (any, *refusal) {
	name := r.PathValue("namespace")
	if s.namespaces[name] == nil {
		return nil, refuse(http.StatusNotFound, "NoSuchNamespace", "no such namespace")
	}
	return namespace{strings.Split(name, separator), s.namespaces[name]}, nil
}

func (s *Server) createTable(r *http.Request, body []byte) (any, *refusal) {
	var d definition
	if refused := decode(body, &d); refused != nil {
		return nil, refused
	}
	if _, refused := s.loadNamespace(r, nil); refused != nil {
		return nil, refused
	}
	name := r.PathValue("namespace") + separator + d.Name
	switch {
	case s.tables[name] != nil:
		return nil, refuse(http.StatusConflict, "AlreadyExists", "the table exists")
	case d.Location == "" && s.options.NeedsLocation:
		return nil, refuse(http.StatusBadRequest, "InvalidInput", "a location is required")
	}
	d.Location = cmp.Or(d.Location, fmt.Sprintf("%s/table-%d", s.options.Root, len(s.tables)))
	s.tables[name] = newTable(d)
	return s.describe(s.tables[name]), nil
}

func (s *Server) describe(t *table) any {
	answer := map[string]any{"metadata-location": fmt.Sprintf("%s/metadata/%05d.metadata.json", t.Location, t.Version), "metadata": t}
	if s.options.TableConfig != nil {
		answer["config"] = s.options.TableConfig
	}
	return answer
}

func tableName(r *http.Request) string {
	return r.PathValue("namespace") + separator + r.PathValue("table")
}

func (s *Server) loadTable(r *http.Request, _ []byte) (any, *refusal) {
	t := s.tables[tableName(r)]
	if t == nil {
		return nil, refuse(http.StatusNotFound, "NoSuchTable", "no such table")
	}
	return s.describe(t), nil
}

func (s *Server) commit(r *http.Request, body []byte) (any, *refusal) {
	var c commit
	if refused := decode(body, &c); refused != nil {
		return nil, refused
	}
	if _, refused := s.loadTable(r, nil); refused != nil {
		return nil, refused
	}
	for _, late := range s.late {
		late()
	}
	s.late = nil

	name := tableName(r)
	apply := func() *refusal {
		next, refused := s.tables[name].after(c)
		if refused == nil {
			s.tables[name] = next
		}
		return refused
	}
	switch s.onCommit() {
	case None:
		if refused := apply(); refused != nil {
			return nil, refused
		}
	case Conflict:
		return nil, refuse(http.StatusConflict, "CommitFailed", "another writer came first")
	case Unavailable:
		return nil, refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "try later")
	case LoseAnswer:
		apply()
		panic(http.ErrAbortHandler)
	case FailAfter:
		apply()
		return nil, refuse(http.StatusInternalServerError, "CommitStateUnknown", "the outcome is unknown")
	case ApplyLate:
		s.late = append(s.late, func() { apply() })
		return nil, refuse(http.StatusGatewayTimeout, "CommitStateUnknown", "the outcome is unknown")
	case Forget:
	}
	return s.describe(s.tables[name]), nil
}
