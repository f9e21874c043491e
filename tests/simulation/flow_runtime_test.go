package simulation

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/capture"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/flow/protocol"
	"source-sqs/tests/simulation/check"
)

// commitTimeout is how long a transaction may take before the runtime fails.
const commitTimeout = 2 * time.Minute

// A flowRuntime plays Flow's side of a session. It reads ahead while it commits, puts several
// checkpoints in one transaction, acknowledges them late, and hangs up if a transaction fails.
type flowRuntime struct {
	*process
	choices     random // only commitAll uses it
	stdin       *io.PipeWriter
	stdout      *io.PipeReader
	checkpoints chan []check.Document // read, and not yet in a transaction
}

// A flowSink is a session whose runtime ends when it is closed.
type flowSink struct {
	capture.Sink
	endRuntime context.CancelFunc
}

func (s flowSink) Close(ctx context.Context) error {
	defer s.endRuntime()
	return s.Sink.Close(ctx)
}

// openFlow starts a runtime, and returns the real session that talks to it. Cancelling ctx is the signal to stop.
func (p *process) openFlow(ctx context.Context) capture.Sink {
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	codec, err := protocol.NewCodec("json", in)
	p.must(err)
	session := protocol.StartSession(ctx, codec, out)

	d := newRandom(p.seed, runtimeStreams+uint64(p.number))
	r := flowRuntime{p, d, stdin, stdout, make(chan []check.Document, pick(d, 0, 3, 100))}
	running, end := context.WithCancel(context.Background())
	go r.readCheckpoints(running)
	go func() {
		if r.commitAll(running); running.Err() == nil {
			p.noteSignal() // closing the input is how Flow asks for a stop
		}
		end()
		p.must(stdin.Close())
		p.must(stdout.Close())
	}()
	return flowSink{session, end}
}

func (r flowRuntime) readCheckpoints(ctx context.Context) {
	var documents []check.Document
	for lines := bufio.NewReader(r.stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var response struct {
			Captured *struct {
				Binding int             `json:"binding"`
				Doc     json.RawMessage `json:"doc"`
			} `json:"captured"`
		}
		_, err = json.Parse(line, &response, json.ZeroCopy)
		r.must(err)
		if captured := response.Captured; captured != nil {
			document := r.identify(0, "", captured.Doc)
			document.Key = fmt.Sprint(captured.Binding, "/", document.Message, "/", document.Part) // as the collection's key would be
			documents = append(documents, document)
			continue
		}
		select {
		case r.checkpoints <- documents:
			documents = nil
		case <-ctx.Done():
			return
		}
	}
}

// commitAll runs one transaction after another, until one fails or ctx ends.
func (r flowRuntime) commitAll(ctx context.Context) {
	for {
		var checkpoints [][]check.Document
		select {
		case first := <-r.checkpoints:
			checkpoints = append(checkpoints, first)
		case <-ctx.Done():
			return
		}
		for len(r.checkpoints) > 0 && r.choices.chance(0.8) {
			checkpoints = append(checkpoints, <-r.checkpoints)
		}
		if !r.commit(ctx, checkpoints) {
			return
		}
	}
}

// commit stores the checkpoints in one transaction, and reports whether it also acknowledged them all.
func (r flowRuntime) commit(ctx context.Context, checkpoints [][]check.Document) bool {
	documents := slices.Concat(checkpoints...) // the history shares this slice
	transaction, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	write := check.Write{Checkpoints: len(checkpoints), Documents: documents}
	if r.write(transaction, r.sinks[0], write, nil) != nil {
		return false
	}
	for len(checkpoints) > 0 {
		count := pick(r.choices, 1, len(checkpoints))
		if !r.acknowledge(ctx, count) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for i := range documents {
				documents[i].Outcome = check.Ambiguous
			}
			return false
		}
		documents, checkpoints = documents[len(slices.Concat(checkpoints[:count]...)):], checkpoints[count:]
	}
	return true
}

func (r flowRuntime) acknowledge(ctx context.Context, checkpoints int) bool {
	if !retry.Sleep(ctx, r.choices.upTo(r.sinks[0].faults.latency)) {
		return false
	}
	_, err := fmt.Fprintf(r.stdin, `{"acknowledge":{"checkpoints":%d}}`+"\n", checkpoints)
	return err == nil
}
