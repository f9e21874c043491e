package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

// A FlowRuntime plays Flow's part to one connector process.
type FlowRuntime struct {
	*Process
	codec Codec
}

// FlowRequest is a request from Flow. Exactly one field is set.
type FlowRequest struct {
	Spec        *struct{}        `json:"spec,omitempty"`
	Discover    *FlowCapture     `json:"discover,omitempty"`
	Validate    *FlowCapture     `json:"validate,omitempty"`
	Apply       *FlowTask        `json:"apply,omitempty"`
	Open        *FlowTask        `json:"open,omitempty"`
	Acknowledge *FlowAcknowledge `json:"acknowledge,omitempty"`
}

// FlowTask is the body of an Apply or Open request.
type FlowTask struct {
	Capture *FlowCapture `json:"capture"`
}

// FlowCapture is a capture's configuration and bindings.
type FlowCapture struct {
	Name     string          `json:"name"`
	Config   json.RawMessage `json:"config"`
	Bindings []FlowBinding   `json:"bindings,omitempty"`
}

// FlowBinding names one queue of a capture.
type FlowBinding struct {
	ResourceConfig map[string]string `json:"resourceConfig"`
}

// FlowAcknowledge confirms that checkpoints were committed.
type FlowAcknowledge struct {
	Checkpoints int `json:"checkpoints"`
}

// FlowResponse is a response from the connector.
type FlowResponse struct {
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

// Codecs returns both encodings of Flow's protocol.
func Codecs() []Codec { return []Codec{JSONCodec{}, ProtoCodec{}} }

// InEachCodec runs a parallel subtest for each codec.
func InEachCodec(t *testing.T, test func(*testing.T, Codec)) {
	for _, c := range Codecs() {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// StartFlow starts the connector as Flow does, which does not name the codec.
func StartFlow(t *testing.T, c Codec) *FlowRuntime {
	t.Helper()
	return &FlowRuntime{SourceSQS().WithEnv("LOG_FORMAT=json", "LOG_LEVEL=info").Start(t), c}
}

// FlowCapture describes a capture of the queues, with the server's endpoint.
func (s *Server) FlowCapture(queues ...*Queue) *FlowCapture {
	config, err := json.Marshal(map[string]any{
		"region": Region,
		"credentials": map[string]string{
			"auth_type": "AWSAccessKey", "aws_access_key_id": AccessKey, "aws_secret_access_key": SecretKey,
		},
		"advanced": map[string]string{"endpoint": s.Endpoint},
	})
	Must(s.T, err)
	capture := &FlowCapture{Name: "acmeCo/sqs/source", Config: config}
	for _, q := range queues {
		capture.Bindings = append(capture.Bindings, FlowBinding{map[string]string{"queueUrl": q.URL}})
	}
	return capture
}

// Send writes a request to the connector.
func (f *FlowRuntime) Send(request FlowRequest) {
	f.T.Helper()
	message, err := json.Marshal(request)
	Must(f.T, err)
	frame, err := f.codec.Encode(message)
	Must(f.T, err)
	_, err = f.Stdin.Write(frame)
	Must(f.T, err)
}

// Receive reads the connector's next response.
func (f *FlowRuntime) Receive() (response FlowResponse) {
	f.T.Helper()
	message, err := f.codec.decode(f.Stdout)
	if err != nil {
		f.T.Fatalf("reading a response: %v", err)
	}
	Must(f.T, json.Unmarshal(message, &response))
	return response
}

// Call sends a request and returns the next response.
func (f *FlowRuntime) Call(request FlowRequest) FlowResponse {
	f.T.Helper()
	f.Send(request)
	return f.Receive()
}

// Open starts a capture, after the Spec that Flow always sends first.
func (f *FlowRuntime) Open(capture *FlowCapture) {
	f.T.Helper()
	if f.Call(FlowRequest{Spec: &struct{}{}}).Spec == nil {
		f.T.Fatal("Spec was not answered")
	}
	if opened := f.Call(FlowRequest{Open: &FlowTask{Capture: capture}}).Opened; opened == nil || !opened.ExplicitAcknowledgements {
		f.T.Fatalf("Opened = %+v, want explicit acknowledgements", opened)
	}
}

// ReadCheckpoint returns the documents of the next checkpoint, and does not acknowledge it.
func (f *FlowRuntime) ReadCheckpoint() (docs []Doc) {
	f.T.Helper()
	for {
		switch response := f.Receive(); {
		case response.Captured != nil:
			d := ParseDoc(f.T, response.Captured.Doc)
			d.Binding = response.Captured.Binding
			docs = append(docs, d)
		case response.Checkpoint != nil && response.Checkpoint.State != nil:
			return docs
		default:
			f.T.Fatalf("got %+v, want a document or a checkpoint with state", response)
		}
	}
}

// Commit acknowledges checkpoints until they have held at least n documents.
func (f *FlowRuntime) Commit(n int) (docs []Doc) {
	f.T.Helper()
	for len(docs) < n {
		docs = append(docs, f.ReadCheckpoint()...)
		f.Send(FlowRequest{Acknowledge: &FlowAcknowledge{Checkpoints: 1}})
	}
	return docs
}

// CloseSession closes stdin, which is how Flow ends a session.
func (f *FlowRuntime) CloseSession() Outcome {
	f.T.Helper()
	Must(f.T, f.Stdin.Close())
	return f.Finish()
}

// FlowError returns the error that Flow would show: the message of the last log line.
func (o Outcome) FlowError() string {
	o.T.Helper()
	type logRecord struct{ Level, Msg string }
	var record logRecord
	for line := range strings.Lines(o.Stderr) {
		record = logRecord{}
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			o.T.Fatalf("log line %q is not JSON: %v", line, err)
		}
	}
	if record.Level != "error" {
		o.T.Errorf("the last log line has level %q, want error", record.Level)
	}
	return record.Msg
}
