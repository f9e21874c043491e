package tests

import (
	"encoding/json"
	"strings"
	"testing"
)

// A flowRuntime plays Flow's part to one connector process.
type flowRuntime struct {
	*process
	codec codec
}

type flowRequest struct {
	Spec        *struct{}        `json:"spec,omitempty"`
	Discover    *flowCapture     `json:"discover,omitempty"`
	Validate    *flowCapture     `json:"validate,omitempty"`
	Apply       *flowTask        `json:"apply,omitempty"`
	Open        *flowTask        `json:"open,omitempty"`
	Acknowledge *flowAcknowledge `json:"acknowledge,omitempty"`
}

type flowTask struct {
	Capture *flowCapture `json:"capture"`
}

type flowCapture struct {
	Name     string          `json:"name"`
	Config   json.RawMessage `json:"config"`
	Bindings []flowBinding   `json:"bindings,omitempty"`
}

type flowBinding struct {
	ResourceConfig map[string]string `json:"resourceConfig"`
}

type flowAcknowledge struct {
	Checkpoints int `json:"checkpoints"`
}

type flowResponse struct {
	Spec, Discovered, Applied json.RawMessage

	Validated *struct {
		Bindings []struct{ ResourcePath []string }
	}
	Opened   *struct{ ExplicitAcknowledgements bool }
	Captured *struct {
		Binding int
		Doc     json.RawMessage
	}
	Checkpoint *struct{ State json.RawMessage }
}

func codecs() []codec { return []codec{jsonCodec{}, protoCodec{}} }

func inEachCodec(t *testing.T, test func(*testing.T, codec)) {
	for _, c := range codecs() {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// startFlow starts the connector as Flow does, which does not name the codec.
func startFlow(t *testing.T, c codec) *flowRuntime {
	t.Helper()
	return &flowRuntime{sourceSQS().withEnv("LOG_FORMAT=json", "LOG_LEVEL=info").start(t), c}
}

// flowCapture describes a capture of the queues, with the server's endpoint.
func (s *server) flowCapture(queues ...*queue) *flowCapture {
	config, err := json.Marshal(map[string]any{
		"region": region,
		"credentials": map[string]string{
			"auth_type": "AWSAccessKey", "aws_access_key_id": accessKey, "aws_secret_access_key": secretKey,
		},
		"advanced": map[string]string{"endpoint": s.endpoint},
	})
	must(s.t, err)
	capture := &flowCapture{Name: "acmeCo/sqs/source", Config: config}
	for _, q := range queues {
		capture.Bindings = append(capture.Bindings, flowBinding{map[string]string{"queueUrl": q.url}})
	}
	return capture
}

func (f *flowRuntime) send(request flowRequest) {
	f.t.Helper()
	message, err := json.Marshal(request)
	must(f.t, err)
	frame, err := f.codec.encode(message)
	must(f.t, err)
	_, err = f.stdin.Write(frame)
	must(f.t, err)
}

func (f *flowRuntime) receive() (response flowResponse) {
	f.t.Helper()
	message, err := f.codec.decode(f.stdout)
	if err != nil {
		f.t.Fatalf("reading a response: %v", err)
	}
	must(f.t, json.Unmarshal(message, &response))
	return response
}

func (f *flowRuntime) call(request flowRequest) flowResponse {
	f.t.Helper()
	f.send(request)
	return f.receive()
}

// open starts a capture, after the Spec that Flow always sends first.
func (f *flowRuntime) open(capture *flowCapture) {
	f.t.Helper()
	if f.call(flowRequest{Spec: &struct{}{}}).Spec == nil {
		f.t.Fatal("Spec was not answered")
	}
	if opened := f.call(flowRequest{Open: &flowTask{capture}}).Opened; opened == nil || !opened.ExplicitAcknowledgements {
		f.t.Fatalf("Opened = %+v, want explicit acknowledgements", opened)
	}
}

// readCheckpoint returns the documents of the next checkpoint, and does not acknowledge it.
func (f *flowRuntime) readCheckpoint() (docs []doc) {
	f.t.Helper()
	for {
		switch response := f.receive(); {
		case response.Captured != nil:
			d := parseDoc(f.t, response.Captured.Doc)
			d.binding = response.Captured.Binding
			docs = append(docs, d)
		case response.Checkpoint != nil && response.Checkpoint.State != nil:
			return docs
		default:
			f.t.Fatalf("got %+v, want a document or a checkpoint with state", response)
		}
	}
}

// commit acknowledges checkpoints until they have held at least n documents.
func (f *flowRuntime) commit(n int) (docs []doc) {
	f.t.Helper()
	for len(docs) < n {
		docs = append(docs, f.readCheckpoint()...)
		f.send(flowRequest{Acknowledge: &flowAcknowledge{Checkpoints: 1}})
	}
	return docs
}

// hangUp closes stdin, which is how Flow ends a session.
func (f *flowRuntime) hangUp() outcome {
	f.t.Helper()
	must(f.t, f.stdin.Close())
	return f.finish()
}

// flowError returns the error that Flow would show: the message of the last log line.
func (o outcome) flowError() string {
	o.t.Helper()
	type logRecord struct{ Level, Msg string }
	var record logRecord
	for line := range strings.Lines(o.stderr) {
		record = logRecord{}
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			o.t.Fatalf("log line %q is not JSON: %v", line, err)
		}
	}
	if record.Level != "error" {
		o.t.Errorf("the last log line has level %q, want error", record.Level)
	}
	return record.Msg
}
