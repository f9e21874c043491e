package sinks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
	"source-sqs/tests/kafkatest"
)

const changeStages = `"key":".id","version":".v","deleteWhen":".gone"`

// applyChanges sends the bodies, and returns the command that drains them into a sink.
func applyChanges(q *harness.Queue, stages, sink string, bodies ...string) harness.Command {
	for _, body := range bodies {
		harness.Must(q.T, q.Local.Send(q.Name, localsqs.Message{Body: body}))
	}
	return q.SourceSQS("capture", "--drain", "--config", harness.WriteConfig(q.T, `{"bindings":[{"queueUrl":%q,%s}],"sink":{%s}}`, q.URL, stages, sink))
}

func (x searchIndex) options() string { return fmt.Sprintf(`"url":%q`, x.sinkURL()) }

// versions returns "ID=VERSION" for each document, in order.
func (x searchIndex) versions() (rows []string) {
	x.t.Helper()
	var found struct {
		Hits struct {
			Hits []struct {
				ID      string          `json:"_id"`
				Version int64           `json:"_version"`
				Source  struct{ V any } `json:"_source"`
			}
		}
	}
	x.do("POST /NAME/_refresh", "")
	harness.Must(x.t, json.Unmarshal(x.do("GET /NAME/_search?size=10000&version=true&_source=v", ""), &found))
	for _, hit := range found.Hits.Hits {
		if hit.Source.V != float64(hit.Version) {
			x.t.Errorf("%s has the version %d, but its document has %v", hit.ID, hit.Version, hit.Source.V)
		}
		rows = append(rows, fmt.Sprintf("%s=%d", hit.ID, hit.Version))
	}
	slices.Sort(rows)
	return rows
}

func TestOpenSearchAppliesChangesByVersion(t *testing.T) {
	t.Parallel()
	x, q, letters := newSearchIndex(t), harness.Embedded(t).CreateQueue("changes"), t.TempDir()
	for _, bodies := range [][]string{
		{`{"id":"late","v":2,"gone":true}`, `{"id":"back","v":2,"gone":true}`, `{"id":"tie1","v":2,"gone":true}`, `{"id":"tie2","v":2}`, `{"id":"kept","v":2}`},
		{`{"id":"late","v":1}`, `{"id":"back","v":3}`, `{"id":"tie1","v":2}`, `{"id":"tie2","v":2,"gone":true}`, `{"id":"kept","v":1,"gone":true}`},
		{`{"id":"zero","v":0}`, `{"id":"x","v":-1}`, `{"id":"x","v":1.5}`, `{"id":"x","v":"9223372036854775808","gone":true}`},
	} {
		capture := applyChanges(q, changeStages, x.options(), bodies...)
		capture.Args = append(capture.Args, "--dlq", "file:"+letters)
		capture.Run(t).WantStatus(0)
	}
	if got, want := x.versions(), []string{"back=3", "kept=2", "zero=0"}; !slices.Equal(got, want) {
		t.Errorf("the index has %q, want %q", got, want)
	}
	harness.WantText(t, fmt.Sprint(indexLettersIn(t, letters)), "is negative", "has a fraction", "is too large")
	harness.WantText(t, string(x.do("GET /NAME/_settings", "")), `"gc_deletes":"30d"`)
	q.WantLeft(0)
}

func TestOpenSearchOrdersEqualVersionsByTime(t *testing.T) {
	t.Parallel()
	x, q := newSearchIndex(t), harness.Embedded(t).CreateQueue("changes")
	x.do("PUT /NAME", `{"settings":{"gc_deletes":"90d"}}`)
	change := func(id string, year int) string {
		return fmt.Sprintf(`{"id":%q,"v":1,"at":"%d-01-01T00:00:00Z"}`, id, year)
	}
	for _, bodies := range [][]string{
		{change("a", 2020), change("b", 2022), `{"id":"c","v":1,"at":0,"gone":true}`},
		{change("a", 2022), change("a", 2021), change("b", 2021)},
	} {
		applyChanges(q, changeStages+`,"time":".at"`, x.options(), bodies...).Run(t).WantStatus(0)
	}
	harness.WantText(t, string(x.do("GET /NAME/_source/a", "")), `"at":"2022`)
	harness.WantText(t, string(x.do("GET /NAME/_source/b", "")), `"at":"2022`)
	harness.WantText(t, string(x.do("GET /NAME/_settings", "")), `"gc_deletes":"90d"`)
}

func TestOpenSearchRefusesWhatWouldLoseAChange(t *testing.T) {
	t.Parallel()
	const update, remove = `{"id":1,"v":5}`, `{"id":1,"v":5,"gone":true}`
	earlierRun := func(stages, body string) func(searchIndex, *harness.Queue) {
		return func(x searchIndex, q *harness.Queue) {
			applyChanges(q, stages, x.options(), body).Run(q.T).WantStatus(0)
		}
	}
	for name, c := range map[string]struct {
		prepare                   func(searchIndex, *harness.Queue)
		suffix, stages, body, say string
		status                    int
	}{
		"time in the name":    {nil, "-%{yyyy}", changeStages, remove, "could go to another index", 2},
		"field in the name":   {nil, "-%{.id}", changeStages, remove, "could go to another index", 2},
		"versioned by time":   {earlierRun(`"key":".id"`, update), "", changeStages, update, "written without the version stage", 1},
		"deleted by time":     {earlierRun(`"key":".id","time":"._meta.sentTimestamp","deleteWhen":".gone"`, remove), "", changeStages, update, "written without the version stage", 1},
		"version is left out": {earlierRun(changeStages, `{"id":1,"v":1800000000000000000}`), "", `"key":".id"`, update, "written with the version stage", 1},
		"settings are locked": {func(x searchIndex, _ *harness.Queue) {
			x.do("PUT /NAME", "")
			x.do("PUT /NAME/_settings", `{"index.blocks.metadata":true}`)
			x.t.Cleanup(func() { x.do("PUT /NAME/_settings", `{"index.blocks.metadata":false}`) })
		}, "", changeStages, remove, "index.gc_deletes", 1},
		"alias of two indexes": {func(x searchIndex, _ *harness.Queue) {
			x.do("PUT /NAME", `{"aliases":{"NAME-all":{"is_write_index":true}}}`)
			x.do("PUT /NAME-old", `{"aliases":{"NAME-all":{}}}`)
			x.t.Cleanup(func() { x.do("DELETE /NAME-old", "") })
		}, "-all", changeStages, remove, "stands for 2 indexes", 1},
		"data stream": {func(x searchIndex, _ *harness.Queue) {
			x.do("PUT /_index_template/NAME", `{"index_patterns":["NAME-log"],"data_stream":{}}`)
			x.do("PUT /_data_stream/NAME-log", "")
			x.t.Cleanup(func() {
				x.do("DELETE /_data_stream/NAME-log", "")
				x.do("DELETE /_index_template/NAME", "")
			})
		}, "-log", changeStages, remove, "data stream", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, q := newSearchIndex(t), harness.Embedded(t).CreateQueue("changes")
			if c.prepare != nil {
				c.prepare(x, q)
			}
			capture := applyChanges(q, c.stages, fmt.Sprintf(`"url":%q`, x.sinkURL()+c.suffix), c.body)
			harness.WantText(t, capture.Run(t).WantStatus(c.status).Stderr, c.say)
			q.WantLeft(1)
		})
	}
}

func TestADeleteSurvivesASinksTransformAndADeadLetter(t *testing.T) {
	t.Parallel()
	cluster, q := kafkatest.Start(t, "events"), harness.Embedded(t).CreateQueue("changes")
	letters := "file:" + t.TempDir()
	capture := func(transform string, bodies ...string) harness.Command {
		return applyChanges(q, changeStages, fmt.Sprintf(`"url":%q,"transform":%q`, cluster.URL("events"), transform), bodies...)
	}
	first := capture(`if .bad then error else {id, _meta: {op: "d", version: "0"}} end`,
		`{"id":"a","v":1}`, `{"id":"b","v":2,"gone":true}`, `{"id":"c","v":3,"bad":true}`, `{"id":"d","v":4,"gone":true,"bad":true}`)
	first.Args = append(first.Args, "--dlq", letters)
	first.Run(t).WantStatus(0)
	q.SourceSQS(append([]string{"dlq", "replay", letters}, capture("{id}").Args[2:]...)...).Run(t).WantStatus(0)

	got := map[string]string{}
	for _, record := range cluster.Read("events") {
		_, got[string(record.Key)], _ = strings.Cut(string(record.Value), `"version":`)
		if record.Value == nil {
			got[string(record.Key)] = "null"
		}
	}
	if want := map[string]string{"a": `"1"}}`, "b": "null", "c": `"3"}}`, "d": "null"}; !maps.Equal(got, want) {
		t.Errorf("the records end in %q, want %q", got, want)
	}
}

func TestThePolicyAllowsWhatVersionsAndDeletesNeed(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("changes")
	config := harness.WriteConfig(t, `{"region":"eu-west-1","bindings":[{"queueUrl":%q,%s}],`+
		`"sink":{"url":"opensearch+https://search.example.com/orders","sigv4":"es"}}`, q.URL, changeStages)
	policy := q.SourceSQS("validate", "--policy", "--config", config).Run(t).WantStatus(0).Stdout
	harness.WantText(t, policy, "/orders/_bulk", "/orders/_mget", "/orders/_settings*", "es:ESHttpGet", "es:ESHttpPut",
		"/source-sqs-deletes-orders/_bulk", "/source-sqs-deletes-orders/_mget", "/source-sqs-deletes-orders/_delete_by_query")
}
