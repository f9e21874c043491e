package stages_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"source-sqs/tests/harness"
)

// A trial runs one command on a queue of its own, which holds a scenario's messages.
type trial struct {
	scenario
	*harness.Queue
	folder string
	output *strings.Builder // all that its commands print
}

// commands are the ways to turn a queue's messages into documents.
func commands() map[string]func(*trial) []string {
	return map[string]func(*trial) []string{
		"capture": (*trial).capture, "Flow": (*trial).flow, "peek": (*trial).peek,
		"redrive": (*trial).redrive, "replay": (*trial).replay, "dlq replay": (*trial).replayLetters,
	}
}

// TestEveryCommandMakesTheSameDocuments also checks that masked values appear nowhere, and that a capture's figures add up.
func TestEveryCommandMakesTheSameDocuments(t *testing.T) {
	t.Parallel()
	var trials sync.WaitGroup // they mostly wait, so they are not limited to one for each core
	for seed := range uint64(8) {
		s := newScenario(seed)
		for name, command := range commands() {
			trials.Go(func() {
				t.Run(fmt.Sprint(seed, " ", name), func(t *testing.T) {
					r := &trial{s, harness.Embedded(t).CreateQueue("orders"), t.TempDir(), new(strings.Builder)}
					harness.Must(t, r.Local.Send(r.Name, s.messages...))
					got := normalized(t, command(r))
					if want := normalized(t, r.documents); !slices.Equal(got, want) {
						t.Errorf("with %s\ngot\n%s\nwant\n%s\n%s", r.config(s.binding), strings.Join(got, "\n"), strings.Join(want, "\n"), r.output)
					}
					if text := r.output.String() + r.written("out") + r.written("letters"); strings.Contains(text, marker) {
						t.Errorf("with %s, a masked value is in:\n%s", r.config(s.binding), text)
					}
				})
			})
		}
	}
	trials.Wait()
}

// normalized returns the distinct documents, in order, without what depends on the queue or the delivery.
func normalized(t *testing.T, documents []string) (texts []string) {
	for _, text := range documents {
		var doc map[string]any
		harness.Must(t, json.Unmarshal([]byte(text), &doc))
		for _, name := range []string{"queueUrl", "messageId", "sentTimestamp", "approximateReceiveCount", "sns"} {
			delete(doc["_meta"].(map[string]any), name)
		}
		sorted, _ := json.Marshal(doc)
		texts = append(texts, string(sorted))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (r *trial) config(binding map[string]any, sink ...string) string {
	binding = maps.Clone(binding)
	binding["queueUrl"] = r.Name
	file := map[string]any{"maskKey": maskKey, "bindings": []any{binding}}
	if len(sink) > 0 {
		file["sink"], file["dlq"] = object{"url": sink[0], "format": "json"}, r.url("letters")
	}
	text, _ := json.Marshal(file)
	return string(text)
}

func (r *trial) url(folder string) string { return "file:" + filepath.Join(r.folder, folder) }

// out is a sink whose paths would show a masked value.
func (r *trial) out() string { return r.url("out/%{.email}") }

func (r *trial) run(config string, args ...string) harness.Outcome {
	result := r.SourceSQS(append(args, "--config", harness.WriteConfig(r.T, "%s", config))...).WithEnv("LOG_LEVEL=debug").Run(r.T)
	r.output.WriteString(result.Stdout + result.Stderr)
	return result
}

// written returns the paths and the contents of the files in a folder.
func (r *trial) written(folder string) (text string) {
	_ = filepath.WalkDir(filepath.Join(r.folder, folder), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // a folder has none
		text += path + "\n" + string(content)
		return nil
	})
	return text
}

func (r *trial) stored() []string {
	return slices.DeleteFunc(strings.Split(r.written("out"), "\n"), func(line string) bool { return !strings.HasPrefix(line, "{") })
}

func (r *trial) capture() []string {
	result := r.run(r.config(r.binding, r.out()), "capture", "--drain", "--json")
	var summary struct{ Received, Stored, Duplicates, DeadLettered, Dropped, Returned, Documents, DocumentsFiltered int }
	for line := range strings.Lines(result.Stderr) {
		if strings.Contains(line, `"captured"`) {
			harness.Must(r.T, json.Unmarshal([]byte(line), &summary))
		}
	}
	if s := summary; s.Received < len(r.messages) || s.Received != s.Stored+s.Duplicates+s.DeadLettered+s.Dropped+s.Returned ||
		s.Documents != len(r.documents) || s.DocumentsFiltered != r.dropped {
		r.T.Errorf("the figures are %+v, for %d messages, %d documents and %d dropped", s, len(r.messages), len(r.documents), r.dropped)
	}
	r.AwaitDepth(harness.Depth{Hidden: r.unmaskable})
	return r.stored()
}

func (r *trial) flow() (documents []string) {
	open, _ := json.Marshal(harness.FlowRequest{Open: &harness.FlowTask{Capture: r.FlowCapture(r.Queue)}})
	stages, _ := json.Marshal(r.binding)
	options := strings.NewReplacer(`"queueUrl"`, string(stages[1:len(stages)-1])+`,"queueUrl"`, `"credentials"`, `"maskKey":"`+maskKey+`","credentials"`)
	frame, err := harness.ProtoCodec{}.Encode([]byte(options.Replace(string(open))))
	harness.Must(r.T, err)
	flow := harness.StartFlow(r.T, harness.ProtoCodec{})
	_, err = flow.Stdin.Write(frame)
	harness.Must(r.T, err)
	flow.Receive()
	for _, doc := range flow.Commit(len(r.documents)) {
		documents = append(documents, doc.Text)
	}
	r.output.WriteString(strings.Join(documents, "\n") + flow.CloseSession().Stderr)
	return documents
}

func (r *trial) peek() []string {
	r.run(r.config(r.binding), "peek", "--explain", "--max-messages", "1000")
	return slices.Collect(strings.Lines(r.run(r.config(r.binding), "peek", "--max-messages", "1000").Stdout))
}

func (r *trial) redrive() []string {
	r.run(r.config(r.binding, r.out()), "redrive", r.Name, "--to", r.out())
	r.documents = r.unfiltered // a redrive leaves a message of which it would lose a part
	return r.stored()
}

func (r *trial) replay() []string {
	archive := harness.WriteConfig(r.T, "sink: {url: %q, format: raw}", r.url("archive"))
	r.SourceSQS("capture", r.Name, "--config", archive, "--max-messages", fmt.Sprint(len(r.messages))).Run(r.T).WantStatus(0)
	r.run(r.config(r.binding, r.out()), "replay", r.url("archive"))
	return r.stored()
}

// replayLetters first makes a dead letter of every document, with a transform that fails.
func (r *trial) replayLetters() []string {
	broken := maps.Clone(r.binding)
	broken["transform"] = `error("broken")`
	r.run(r.config(broken, r.out()), "capture", "--drain")
	r.output.WriteString(r.written("letters"))
	r.run(r.config(r.binding, r.out()), "dlq", "replay", "--remove")
	return r.stored()
}
