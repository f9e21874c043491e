package sinks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/tests/harness"
)

// A searchIndex is an index of a real OpenSearch. It does not exist until something creates it.
type searchIndex struct {
	t            *testing.T
	server, name string
}

func newSearchIndex(t *testing.T) searchIndex {
	t.Helper()
	server := os.Getenv("OPENSEARCH_ENDPOINT")
	if server == "" {
		t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL, or run .ci/run")
	}
	index := searchIndex{t, server, harness.UniqueName("orders")}
	t.Cleanup(func() { index.call("DELETE /NAME,source-sqs-deletes-NAME?ignore_unavailable=true", "") })
	return index
}

func (x searchIndex) sinkURL() string { return "opensearch+" + x.server + "/" + x.name }

// call makes a request such as "GET /NAME/_count", with the index's name for NAME.
func (x searchIndex) call(request, body string) (status int, reply []byte) {
	x.t.Helper()
	named := strings.NewReplacer("NAME", x.name).Replace
	method, path, _ := strings.Cut(named(request), " ")
	r, err := http.NewRequest(method, x.server+path, strings.NewReader(named(body)))
	harness.Must(x.t, err)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	harness.Must(x.t, err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	harness.Must(x.t, err)
	return response.StatusCode, reply
}

func (x searchIndex) do(request, body string) []byte {
	x.t.Helper()
	status, reply := x.call(request, body)
	if status != http.StatusOK {
		x.t.Fatalf("%s: %d %s", request, status, reply)
	}
	return reply
}

// docs returns what the index holds, and checks that each has its queue and key for an ID.
func (x searchIndex) docs(q *harness.Queue) (docs []harness.Doc) {
	x.t.Helper()
	var found struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	x.do("POST /NAME/_refresh", "")
	harness.Must(x.t, json.Unmarshal(x.do("GET /NAME/_search?size=1000", ""), &found))
	for _, hit := range found.Hits.Hits {
		d := harness.ParseDoc(x.t, hit.Source)
		if docs = append(docs, d); hit.ID != q.Name+"/"+d.Meta.MessageID {
			x.t.Errorf("message %s has the ID %s", d.Meta.MessageID, hit.ID)
		}
	}
	return docs
}

type indexLetter struct {
	PluginID   string
	FailedData struct {
		Index, IndexID, Message string
		Status                  int
		Document                harness.Doc
	}
}

func indexLettersIn(t *testing.T, dir string) (letters []indexLetter) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	harness.Must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		harness.Must(t, err)
		var more []indexLetter
		harness.Must(t, json.Unmarshal(content, &more))
		letters = append(letters, more...)
	}
	return letters
}

func TestOpenSearchMappingConflictIsDeadLetteredAndReplayed(t *testing.T) {
	t.Parallel()
	index, s3Server := newSearchIndex(t), harness.Moto(t)
	index.do("PUT /NAME", `{"mappings":{"properties":{"total":{"type":"long"}}}}`)
	bucket, client := index.name, s3Server.CreateBucket(index.name)
	q := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"total":1`, `"total":"four"`, `"total":5`)
	run := func(args ...string) {
		q.SourceSQS(append(args, "--sink", index.sinkURL())...).WithEnv("AWS_ENDPOINT_URL_S3=" + s3Server.Endpoint).Run(t).WantStatus(0)
	}

	run("capture", q.URL, "--dlq", "s3://"+bucket+"/dlq", "--drain")

	q.WantLeft(0)
	if docs := index.docs(q); len(docs) != 2 || docs[0].N+docs[1].N != 2 {
		t.Errorf("the index holds %+v, want messages 0 and 2", docs)
	}
	listing, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket})
	harness.Must(t, err)
	if len(listing.Contents) != 1 {
		t.Fatalf("the bucket holds %d objects, want 1", len(listing.Contents))
	}
	object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: listing.Contents[0].Key})
	harness.Must(t, err)
	defer object.Body.Close()
	var letters []indexLetter
	harness.Must(t, json.NewDecoder(object.Body).Decode(&letters))
	if len(letters) != 1 {
		t.Fatalf("the dead letters are %+v, want one", letters)
	}
	failed := letters[0].FailedData
	if letters[0].PluginID != "opensearch" || failed.Index != index.name || failed.Status != 400 ||
		failed.Document.N != 1 || failed.IndexID != "orders/"+failed.Document.Meta.MessageID {
		t.Errorf("the dead letter is %+v", letters[0])
	}
	harness.WantText(t, failed.Message, "failed to parse field [total]", ` caused by For input string: "four"`)

	index.do("PUT /NAME/_mapping", `{"properties":{"total":{"type":"long","ignore_malformed":true}}}`)
	run("dlq", "replay", "s3://"+bucket+"/dlq")
	q.WantEachOnce(index.docs(q))
}

func TestOpenSearchIndexThatTakesNoWritesIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ bar, fix, settings, hint string }{
		"closed":  {"POST /NAME/_close", "POST /NAME/_open", "", "open the index"},
		"blocked": {"PUT /NAME/_block/write", "PUT /NAME/_settings", `{"index.blocks.write":false}`, "lift the block"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			index, deadLetters := newSearchIndex(t), t.TempDir()
			var answered atomic.Int64
			proxy := harness.ProxyTo(t, index.server)
			endpoint, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				proxy.ServeHTTP(w, r)
				answered.Add(1)
			}))
			q := harness.Embedded(t).CreateQueue("orders").Fill(10)
			capture := q.SourceSQS("capture", q.URL, "--sink", "opensearch+"+endpoint+"/"+index.name, "--dlq", "file:"+deadLetters)
			p := capture.Start(t)
			q.AwaitDepth(harness.Depth{})

			index.do(c.bar, "")
			harness.WantText(t, capture.Run(t).WantStatus(1).LastLine(), c.hint)
			before := answered.Load()
			q.Fill(20)
			harness.Eventually(t, "some retries", func() bool { return answered.Load() >= before+4 })
			if left := q.Depth(); left.Visible+left.Hidden != 20 {
				t.Errorf("the queue holds %+v of 20", left)
			}

			index.do(c.fix, c.settings)
			q.AwaitDepth(harness.Depth{})
			p.Signal(syscall.SIGTERM)
			harness.WantText(t, p.Finish().WantStatus(0).Stderr, c.hint, "Writes succeed again")
			q.WantEachOnce(index.docs(q))
			if letters := indexLettersIn(t, deadLetters); len(letters) > 0 {
				t.Errorf("there are dead letters: %+v", letters)
			}
		})
	}
}

func TestOpenSearchNoBodySpoilsItsNeighbours(t *testing.T) {
	t.Parallel()
	var manyFields bytes.Buffer
	for i := range 1001 {
		fmt.Fprintf(&manyFields, `"f%d":1,`, i)
	}
	bad := []string{
		`"_primary_term":"x"`, `"\u005fprimary_term":"x"`, `"_primary_term.":"x"`, // first, while the index is new
		`"__soft_deletes":1`, `"_tombstone":1`, `"_doc_count":[1,2]`,
		`"_id":"x"`, `"_seq_no.":"x"`, `"":1`, `"a":[1,"x"]`, `"b":[{"c":1},1]`, `"d":1e300`,
		`"i":{" ":{}}`, `"l":["2024/01/01","2024-01-01"]`,
		`"` + strings.Repeat("e.", 30) + `e":1`, manyFields.String() + `"g":1`,
	}
	index, deadLetters := newSearchIndex(t), t.TempDir()
	q := harness.Embedded(t).CreateQueue("orders").SendNumbered(bad...).SendNumbered(`"h":{"_primary_term":1}`).Fill(5)

	q.SourceSQS("capture", q.URL, "--sink", index.sinkURL(), "--dlq", "file:"+deadLetters, "--drain").Run(t).WantStatus(0)

	docs := index.docs(q)
	if len(docs) != q.Sent-len(bad) || slices.ContainsFunc(docs, func(d harness.Doc) bool { return d.N < len(bad) }) {
		t.Errorf("the index holds %d documents, want just the last %d", len(docs), q.Sent-len(bad))
	}
	for _, letter := range indexLettersIn(t, deadLetters) {
		docs = append(docs, letter.FailedData.Document)
	}
	q.WantEachOnce(docs)
}

func TestOpenSearchIsValidatedWithoutAWrite(t *testing.T) {
	t.Parallel()
	index, q := newSearchIndex(t), harness.Embedded(t).CreateQueue("orders")
	validate := q.SourceSQS("validate", q.URL, "--sink", index.sinkURL())

	validate.Run(t).WantStatus(0)
	if status, _ := index.call("HEAD /NAME", ""); status != http.StatusNotFound {
		t.Fatalf("after the check, asking for the index gives %d", status)
	}

	index.do("PUT /NAME", "")
	validate.Run(t).WantStatus(0)
	harness.WantText(t, string(index.do("GET /NAME/_stats?level=shards", "")), `"max_seq_no":-1`)

	index.do("DELETE /NAME", "")
	index.do("PUT /_index_template/NAME", `{"index_patterns":["NAME"],"data_stream":{}}`)
	index.do("PUT /_data_stream/NAME", "")
	result := validate.Run(t).WantStatus(1)
	harness.WantText(t, result.Stdout+result.Stderr, "name an index or an alias")
	index.do("DELETE /_data_stream/NAME", "")
	index.do("DELETE /_index_template/NAME", "")
}
