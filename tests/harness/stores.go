package tests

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
)

// A store is the far end of a sink.
type store struct {
	// options is the sink's part of a configuration file, as members of a JSON object.
	options string
	// read returns what a queue's capture stored, in the order in which it was stored.
	read func(source *queue) []doc
	// setDown begins or ends an outage.
	setDown func(down bool)
	// overwrites is set if a repeated document replaces the first, and so hides when that came.
	overwrites bool
	// rolls is set if it is a folder of files.
	rolls bool
}

// inEachStore runs a test for every destination, on both kinds of queue.
func inEachStore(t *testing.T, test func(t *testing.T, q *queue, s store)) {
	t.Parallel()
	for name, open := range map[string]func(*queue) store{
		"file":       func(q *queue) store { return folderStore(q.t, false) },
		"gzip file":  func(q *queue) store { return folderStore(q.t, true) },
		"s3":         func(q *queue) store { return bucketStore(q.t) },
		"opensearch": func(q *queue) store { return indexStore(q.t) },
		"http":       func(q *queue) store { return webhookStore(q.t) },
		"sqs":        queueStore,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachKind(t, func(t *testing.T, queueName string) {
				q := embeddedAt(t, 5*time.Millisecond).createQueue(queueName, "VisibilityTimeout=2")
				test(t, q, open(q))
			})
		})
	}
}

// capture is the command that moves the queue into the store. Options are more members for the sink.
func (s store) capture(q *queue, options string, flags ...string) command {
	path := filepath.Join(q.t.TempDir(), "config.json")
	must(q.t, os.WriteFile(path, []byte(`{"sink":{`+s.options+options+`}}`), 0o600))
	return q.sourceSQS(append([]string{"capture", q.url, "--config", path}, flags...)...)
}

// gated serves a handler, and answers 503 in its place during an outage.
func gated(t *testing.T, handler http.Handler) (endpoint string, setDown func(bool)) {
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

func proxyTo(t *testing.T, endpoint string) http.Handler {
	target, err := url.Parse(endpoint)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the answer closes the request's body, which the proxy may still be reading, and that cuts the answer.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}

// parseLines reads a file or object of JSON Lines, and fails on anything torn.
func parseLines(t *testing.T, name string, content io.Reader) []doc {
	t.Helper()
	var err error
	if strings.HasSuffix(name, ".jsonl.gz") {
		content, err = gzip.NewReader(content)
		must(t, err)
	} else if !strings.HasSuffix(name, ".jsonl") {
		t.Fatalf("%s is not a finished file", name)
	}
	text, err := io.ReadAll(content)
	must(t, err)
	if !bytes.HasSuffix(text, []byte("\n")) {
		t.Errorf("%s does not end with a whole line", name)
	}
	return outcome{t: t, stdout: string(text)}.docs()
}

func folderStore(t *testing.T, zipped bool) store {
	dir := filepath.Join(t.TempDir(), "out")
	return store{
		options: fmt.Sprintf(`"url":%q,"gzip":%t`, "file:"+dir, zipped),
		rolls:   true,
		read: func(*queue) (docs []doc) {
			paths, err := filepath.Glob(filepath.Join(dir, "[^.]*"))
			must(t, err)
			for _, path := range paths {
				content, err := os.ReadFile(path)
				must(t, err)
				docs = append(docs, parseLines(t, path, bytes.NewReader(content))...)
			}
			return docs
		},
		// As when a volume is unmounted, nothing can be made at the path.
		setDown: func(down bool) {
			if down {
				must(t, os.Rename(dir, dir+".away"))
				must(t, os.WriteFile(dir, nil, 0o600))
				return
			}
			must(t, os.Remove(dir))
			must(t, os.Rename(dir+".away", dir))
		},
	}
}

func bucketStore(t *testing.T) store {
	backend := s3mem.New()
	must(t, backend.CreateBucket("lake"))
	endpoint, setDown := gated(t, gofakes3.New(backend).Server())
	return store{
		options: fmt.Sprintf(`"url":"s3://lake/%%{yyyy}/","endpoint":%q`, endpoint),
		setDown: setDown,
		read: func(*queue) (docs []doc) {
			listing, err := backend.ListBucket("lake", nil, gofakes3.ListBucketPage{})
			must(t, err)
			for _, entry := range listing.Contents {
				object, err := backend.GetObject("lake", entry.Key, nil)
				must(t, err)
				docs = append(docs, parseLines(t, entry.Key, object.Contents)...)
			}
			return docs
		},
	}
}

func webhookStore(t *testing.T) store {
	var mu sync.Mutex
	var received bytes.Buffer
	endpoint, setDown := gated(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = received.ReadFrom(r.Body) // from memory
	}))
	return store{options: fmt.Sprintf(`"url":%q`, endpoint), setDown: setDown, read: func(*queue) []doc {
		mu.Lock()
		defer mu.Unlock()
		return outcome{t: t, stdout: received.String()}.docs()
	}}
}

func queueStore(source *queue) store {
	t := source.t
	target := embedded(t).createQueue("to-" + source.name)
	endpoint, setDown := gated(t, proxyTo(t, target.endpoint))
	return store{
		options: fmt.Sprintf(`"url":%q,"endpoint":%q`, "sqs:"+target.url, endpoint),
		setDown: setDown,
		read: func(source *queue) []doc {
			docs := target.drain()
			for i, d := range docs { // a forwarded message has a new identity, so its number stands in
				docs[i].Meta = doc{}.Meta
				docs[i].Meta.QueueURL, docs[i].Meta.MessageID = source.url, fmt.Sprint(d.N)
				docs[i].Meta.MessageGroupID, docs[i].Meta.SequenceNumber = d.Meta.MessageGroupID, fmt.Sprint(d.N)
			}
			return docs
		},
	}
}

func indexStore(t *testing.T) store {
	server := os.Getenv("OPENSEARCH_ENDPOINT")
	if server == "" {
		t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL, or run .ci/run")
	}
	index := uniqueName("store")
	endpoint, setDown := gated(t, proxyTo(t, server))
	get := func(path string, into any) {
		response, err := http.Get(server + "/" + index + path)
		must(t, err)
		defer response.Body.Close()
		must(t, json.NewDecoder(response.Body).Decode(into))
	}
	type hit struct {
		Written int             `json:"_seq_no"`
		Source  json.RawMessage `json:"_source"`
	}
	return store{
		options:    fmt.Sprintf(`"url":%q`, "opensearch+"+endpoint+"/"+index),
		setDown:    setDown,
		overwrites: true,
		read: func(*queue) (docs []doc) {
			var found struct{ Hits struct{ Hits []hit } }
			get("/_refresh", new(struct{}))
			get("/_search?size=10000&seq_no_primary_term=true", &found)
			slices.SortFunc(found.Hits.Hits, func(a, b hit) int { return cmp.Compare(a.Written, b.Written) })
			for _, h := range found.Hits.Hits {
				docs = append(docs, parseDoc(t, h.Source))
			}
			return docs
		},
	}
}
