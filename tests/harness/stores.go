package harness

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
)

// A Store is the destination that a sink writes to.
type Store struct {
	// Options is the sink's part of a configuration file, as members of a JSON object.
	Options string
	// Read returns what a queue's capture stored, in the order in which it was stored.
	Read func(source *Queue) []Doc
	// SetDown begins or ends an outage.
	SetDown func(down bool)
	// Overwrites is set if a repeated document replaces the first, and so hides when that came.
	Overwrites bool
	// RotatesFiles is set if it is a folder of files.
	RotatesFiles bool
}

// InEachStore runs a test for every destination, on both kinds of queue.
func InEachStore(t *testing.T, test func(t *testing.T, q *Queue, s Store)) {
	t.Parallel()
	for name, open := range map[string]func(*Queue) Store{
		"file":       func(q *Queue) Store { return folderStore(q.T, false) },
		"gzip file":  func(q *Queue) Store { return folderStore(q.T, true) },
		"s3":         func(q *Queue) Store { return bucketStore(q.T) },
		"iceberg":    func(q *Queue) Store { return tableStore(q.T) },
		"opensearch": func(q *Queue) Store { return indexStore(q.T) },
		"postgres":   func(q *Queue) Store { return NewPostgres(q.T).Store("documents") },
		"http":       func(q *Queue) Store { return WebhookStore(q.T) },
		"sqs":        queueStore,
		"kafka":      func(q *Queue) Store { return topicStore(q.T) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			InEachKind(t, func(t *testing.T, queueName string) {
				q := EmbeddedWithLatency(t, 5*time.Millisecond).CreateQueue(queueName, "VisibilityTimeout=2")
				test(t, q, open(q))
			})
		})
	}
}

// Capture is the command that moves the queue into the store. Options are more members for the sink.
func (s Store) Capture(q *Queue, options string, flags ...string) Command {
	path := filepath.Join(q.T.TempDir(), "config.json")
	Must(q.T, os.WriteFile(path, []byte(`{"sink":{`+s.Options+options+`}}`), 0o600))
	return q.SourceSQS(append([]string{"capture", q.URL, "--config", path}, flags...)...)
}

// ServeWithOutages serves a handler, and answers 503 in its place during an outage.
func ServeWithOutages(t *testing.T, handler http.Handler) (endpoint string, setDown func(bool)) {
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A request that a kill cut short reaches nobody.
		body, err := io.ReadAll(r.Body)
		if err != nil || down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, down.Store
}

// ProxyTo returns a handler that forwards requests to the endpoint.
func ProxyTo(t *testing.T, endpoint string) http.Handler {
	target, err := url.Parse(endpoint)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the answer closes the request's body, which the proxy may still be reading, and that cuts the answer.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}

// parseLines reads a file or object of JSON Lines, and fails on an incomplete line.
func parseLines(t *testing.T, name string, content io.Reader) []Doc {
	t.Helper()
	var err error
	if strings.HasSuffix(name, ".jsonl.gz") {
		content, err = gzip.NewReader(content)
		Must(t, err)
	} else if !strings.HasSuffix(name, ".jsonl") {
		t.Fatalf("%s is not a finished file", name)
	}
	text, err := io.ReadAll(content)
	Must(t, err)
	if !bytes.HasSuffix(text, []byte("\n")) {
		t.Errorf("%s does not end with a whole line", name)
	}
	return Outcome{T: t, Stdout: string(text)}.Docs()
}

// FolderStore returns a folder of uncompressed files.
func FolderStore(t *testing.T) Store { return folderStore(t, false) }

func folderStore(t *testing.T, zipped bool) Store {
	dir := filepath.Join(t.TempDir(), "out")
	return Store{
		Options:      fmt.Sprintf(`"url":%q,"gzip":%t`, "file:"+dir, zipped),
		RotatesFiles: true,
		Read: func(*Queue) (docs []Doc) {
			paths, err := filepath.Glob(filepath.Join(dir, "[^.]*"))
			Must(t, err)
			for _, path := range paths {
				content, err := os.ReadFile(path)
				Must(t, err)
				docs = append(docs, parseLines(t, path, bytes.NewReader(content))...)
			}
			return docs
		},
		SetDown: func(down bool) { setFolderDown(t, dir, down) },
	}
}

// setFolderDown lets nothing be made at a path, as when a volume is unmounted.
func setFolderDown(t *testing.T, dir string, down bool) {
	if down {
		Must(t, os.Rename(dir, dir+".away"))
		Must(t, os.WriteFile(dir, nil, 0o600))
		return
	}
	Must(t, os.Remove(dir))
	Must(t, os.Rename(dir+".away", dir))
}

func tableStore(t *testing.T) Store {
	dir := filepath.Join(t.TempDir(), "table")
	return Store{
		Options: fmt.Sprintf(`"url":%q`, "iceberg+file:"+dir),
		SetDown: func(down bool) { setFolderDown(t, dir, down) },
		Read: func(*Queue) (docs []Doc) {
			files := storage.New(storage.Options{Local: true})
			table := snapshot.Open(catalog.NewVersioned(files, dir), files)
			m, err := table.Load(t.Context())
			Must(t, err)
			var live []string
			places, placer := map[string]datafile.Place{}, new(datafile.Placer)
			for file, err := range table.Files(t.Context(), m.Current, snapshot.Filter{}) {
				Must(t, err)
				live, places[file.FilePath()] = append(live, file.FilePath()), placer.Next(file)
			}
			slices.SortFunc(live, func(a, b string) int { return places[a].Compare(places[b]) })
			for _, location := range live {
				content, err := files.ReadAll(t.Context(), location)
				Must(t, err)
				Must(t, parquet.ReadDocuments(bytes.NewReader(content), int64(len(content)), func(document []byte) error {
					docs = append(docs, ParseDoc(t, bytes.Clone(document)))
					return nil
				}))
			}
			return docs
		},
	}
}

func bucketStore(t *testing.T) Store {
	backend := s3mem.New()
	Must(t, backend.CreateBucket("lake"))
	endpoint, setDown := ServeWithOutages(t, gofakes3.New(backend).Server())
	return Store{
		Options: fmt.Sprintf(`"url":"s3://lake/%%{yyyy}/","endpoint":%q`, endpoint),
		SetDown: setDown,
		Read: func(*Queue) (docs []Doc) {
			listing, err := backend.ListBucket("lake", nil, gofakes3.ListBucketPage{})
			Must(t, err)
			for _, entry := range listing.Contents {
				object, err := backend.GetObject("lake", entry.Key, nil)
				Must(t, err)
				docs = append(docs, parseLines(t, entry.Key, object.Contents)...)
			}
			return docs
		},
	}
}

// WebhookStore returns an HTTP endpoint that keeps what is posted to it.
func WebhookStore(t *testing.T) Store {
	var mu sync.Mutex
	var received bytes.Buffer
	endpoint, setDown := ServeWithOutages(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = received.ReadFrom(r.Body) // from memory
	}))
	return Store{Options: fmt.Sprintf(`"url":%q`, endpoint), SetDown: setDown, Read: func(*Queue) []Doc {
		mu.Lock()
		defer mu.Unlock()
		return Outcome{T: t, Stdout: received.String()}.Docs()
	}}
}

func queueStore(source *Queue) Store {
	t := source.T
	target := Embedded(t).CreateQueue("to-" + source.Name)
	endpoint, setDown := ServeWithOutages(t, ProxyTo(t, target.Endpoint))
	return Store{
		Options: fmt.Sprintf(`"url":%q,"endpoint":%q`, "sqs:"+target.URL, endpoint),
		SetDown: setDown,
		Read: func(source *Queue) []Doc {
			docs := target.Drain()
			for i, d := range docs { // a forwarded message has a new identity, so its number is used instead
				docs[i].Meta = Doc{}.Meta
				docs[i].Meta.QueueURL, docs[i].Meta.MessageID = source.URL, fmt.Sprint(d.N)
				docs[i].Meta.MessageGroupID, docs[i].Meta.SequenceNumber = d.Meta.MessageGroupID, fmt.Sprint(d.N)
			}
			return docs
		},
	}
}

func indexStore(t *testing.T) Store {
	server := os.Getenv("OPENSEARCH_ENDPOINT")
	if server == "" {
		t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL, or run .ci/run")
	}
	index := UniqueName("store")
	endpoint, setDown := ServeWithOutages(t, ProxyTo(t, server))
	get := func(path string, into any) {
		response, err := http.Get(server + "/" + index + path)
		Must(t, err)
		defer response.Body.Close()
		Must(t, json.NewDecoder(response.Body).Decode(into))
	}
	type hit struct {
		Written int             `json:"_seq_no"`
		Source  json.RawMessage `json:"_source"`
	}
	return Store{
		Options:    fmt.Sprintf(`"url":%q`, "opensearch+"+endpoint+"/"+index),
		SetDown:    setDown,
		Overwrites: true,
		Read: func(*Queue) (docs []Doc) {
			var found struct{ Hits struct{ Hits []hit } }
			get("/_refresh", new(struct{}))
			get("/_search?size=10000&seq_no_primary_term=true", &found)
			slices.SortFunc(found.Hits.Hits, func(a, b hit) int { return cmp.Compare(a.Written, b.Written) })
			for _, h := range found.Hits.Hits {
				docs = append(docs, ParseDoc(t, h.Source))
			}
			return docs
		},
	}
}
