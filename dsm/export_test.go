package dsm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/pb/sketchpb"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/tinylib/msgp/msgp"
	"google.golang.org/protobuf/proto"
)

// A shape is a payload, a bucket or a point, as JSON.
type shape map[string]json.RawMessage

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Error(err)
	}
	return value
}

func decodePayload(t *testing.T, body io.Reader) shape {
	t.Helper()
	var text bytes.Buffer
	unzipped, err := gzip.NewReader(body)
	if err == nil {
		_, err = msgp.CopyToJSON(&text, unzipped)
	}
	if err != nil {
		t.Error(err)
	}
	return decode[shape](t, text.Bytes())
}

// A sketchShape is what a sketch means, whichever of protobuf's two forms its bins have.
type sketchShape struct {
	gamma, offset, zeros float64
	bins                 map[int]float64
}

func decodeSketch(t *testing.T, encoded []byte) (sketchShape, float64) {
	t.Helper()
	var message sketchpb.DDSketch
	if err := proto.Unmarshal(encoded, &message); err != nil {
		t.Error(err)
	}
	sketch, err := ddsketch.FromProto(&message)
	if err != nil {
		t.Error(err)
		return sketchShape{}, 0
	}
	s := sketchShape{message.Mapping.Gamma, message.Mapping.IndexOffset, message.ZeroCount, map[int]float64{}}
	for bin := range sketch.GetPositiveValueStore().Bins() {
		if sketch.Value(bin.Index()) < 0.001 { // the vector gives its checkpoints' times only to the millisecond
			s.zeros += bin.Count()
		} else {
			s.bins[bin.Index()] = bin.Count()
		}
	}
	return s, sketch.GetCount()
}

func wantSame(t *testing.T, got, want shape, keys ...string) {
	t.Helper()
	if a, b := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(a, b) {
		t.Errorf("keys are %v, want %v", a, b)
	}
	bare := strings.NewReplacer(`"`, "", " ", "", "\n", "").Replace // the vector has large numbers as strings
	for _, key := range keys {
		if bare(string(got[key])) != bare(string(want[key])) {
			t.Errorf("%s is %s, want %s", key, got[key], want[key])
		}
	}
}

func TestPayloadIsThatOfTheGoTracer(t *testing.T) {
	v := vectors[struct {
		Body        shape
		Checkpoints []struct {
			Tags   []string
			Parent string `json:"parent_header"`
			Size   int    `json:"payload_size"`
			At     int64  `json:"at_ms"`
		}
	}](t, "payload-go")
	m := New(Options{Service: "sqs-capture", Env: "prod", Version: "1.2.3", URL: "none://127.0.0.1"})
	for _, c := range v.Checkpoints {
		p := &Producer{monitor: m, edge: newEdge("sqs-capture", "prod", c.Tags...)}
		p.Record([]Checkpoint{p.Depart(pathwayOf(c.Parent), c.Size, time.UnixMilli(c.At))})
	}

	got := decodePayload(t, encodePayload(m.options, m.buckets.byStart))
	wantSame(t, got, v.Body, "Service", "Env", "Version", "Lang", "ProcessTags")
	gotBucket, wantBucket := decode[[]shape](t, got["Stats"])[0], decode[[]shape](t, v.Body["Stats"])[0]
	wantSame(t, gotBucket, wantBucket, "Start", "Duration", "Backlogs", "Transactions", "TransactionCheckpointIds")
	points := map[string]shape{}
	for _, point := range decode[[]shape](t, gotBucket["Stats"]) {
		points[`"`+string(point["Hash"])+`"`] = point
	}
	for _, want := range decode[[]shape](t, wantBucket["Stats"]) {
		point := points[string(want["Hash"])]
		wantSame(t, point, want, "EdgeTags", "ParentHash", "TimestampType")
		for _, name := range []string{"PathwayLatency", "EdgeLatency", "PayloadSize"} {
			ours, _ := decodeSketch(t, decode[[]byte](t, point[name]))
			theirs, _ := decodeSketch(t, decode[[]byte](t, decode[shape](t, want[name])["protobuf_base64"]))
			if !reflect.DeepEqual(ours, theirs) {
				t.Errorf("%s of %s is %v, want %v", name, want["Hash"], ours, theirs)
			}
		}
	}
}

// countingAgent adds up the checkpoints that it is sent.
func countingAgent(t *testing.T, path, key string, total *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path || r.Header.Get("DD-API-KEY") != key || r.Header.Get("Content-Type") != "application/msgpack" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		for _, bucket := range decode[[]shape](t, decodePayload(t, r.Body)["Stats"]) {
			for _, point := range decode[[]shape](t, bucket["Stats"]) {
				_, count := decodeSketch(t, decode[[]byte](t, point["EdgeLatency"]))
				total.Add(int64(count))
			}
		}
		w.WriteHeader(http.StatusAccepted)
	}
}

func record(m *Monitor, count int) {
	c := m.Consumer(account + "orders")
	c.Record(slices.Repeat([]Checkpoint{arrive(c, noon(), time.Second)}, count))
}

func exportAndStop(m *Monitor) {
	stopped, stop := context.WithCancel(context.Background())
	stop()
	m.Export(stopped)
}

func TestAStopFlushesOverEveryRoute(t *testing.T) {
	var total atomic.Int64
	agent := httptest.NewServer(countingAgent(t, statsPath, "", &total))
	defer agent.Close()
	intake := httptest.NewServer(countingAgent(t, "/api"+statsPath, "key", &total))
	defer intake.Close()
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	local := &httptest.Server{Listener: listener, Config: &http.Server{Handler: agent.Config.Handler}}
	local.Start()
	defer local.Close()

	for _, options := range []Options{{URL: agent.URL + "/"}, {URL: intake.URL + "/api", APIKey: "key"}, {URL: "unix://" + socket}} {
		m := New(options)
		record(m, 3)
		exportAndStop(m)
		if got := total.Swap(0); got != 3 || m.Dropped() != 0 {
			t.Errorf("%s got %d of 3", options.URL, got)
		}
	}
}

func TestNothingIsLostOrRepeatedWhileWritersRace(t *testing.T) {
	var total atomic.Int64
	agent := httptest.NewServer(countingAgent(t, statsPath, "", &total))
	defer agent.Close()
	m := New(Options{URL: agent.URL})
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 5000 {
				record(m, 10)
			}
		})
	}
	for range 20 {
		exportAndStop(m)
	}
	writers.Wait()
	exportAndStop(m)
	if total.Load() != 200_000 {
		t.Errorf("the agent counted %d of 200000", total.Load())
	}
}

func TestAFailingAgentCostsOneWarning(t *testing.T) {
	var requests atomic.Int64
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer agent.Close()
	log, logs := logtest.NewNullLogger()
	m := New(Options{URL: agent.URL, APIKey: "hunter2", Log: log})
	e := newExporter(m)
	for range 3 {
		record(m, 5)
		e.flush(t.Context())
	}
	if requests.Load() != 3 || m.Dropped() != 15 || held(&m.buckets) != 0 || len(logs.Entries) != 1 || strings.Contains(fmt.Sprint(logs.LastEntry().Message, logs.LastEntry().Data), "hunter2") {
		t.Errorf("%d requests dropped %d, and logged %v", requests.Load(), m.Dropped(), logs.Entries)
	}
}

func TestASilentAgentHoldsUpNeitherRecordingNorTheStop(t *testing.T) {
	asked := make(chan struct{})
	agent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		close(asked)
		<-r.Context().Done()
	}))
	defer agent.Close()
	m := New(Options{URL: agent.URL})
	record(m, 5)
	var export sync.WaitGroup
	export.Go(func() { exportAndStop(m) })
	<-asked
	if record(m, 1); m.Dropped() != 0 {
		t.Error("recording waited until the agent was given up on")
	}
	if export.Wait(); m.Dropped() != 5 {
		t.Errorf("dropped %d, want 5", m.Dropped())
	}
}
