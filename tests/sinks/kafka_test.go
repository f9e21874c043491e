package sinks_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
	"source-sqs/tests/kafkatest"
)

func headersOf(record *kgo.Record) map[string]string {
	headers := map[string]string{}
	for _, header := range record.Headers {
		headers[header.Key] = string(header.Value)
	}
	return headers
}

func TestKafkaHeadersAreTheAttributesAfterAnyTransform(t *testing.T) {
	t.Parallel()
	const (
		body = `{ "n": 1 }`
		all  = "map[card:4111 \"é\" tag:\x00\xff]"
		mask = `._meta.messageAttributes.card.stringValue = "x" | del(._meta.messageAttributes.tag)`
	)
	for name, test := range map[string]struct{ binding, sink, want string }{
		"document":            {want: all},
		"raw":                 {sink: `,"format":"raw"`, want: all},
		"binding's transform": {binding: fmt.Sprintf(`,"transform":%q`, mask), want: "map[card:x]"},
		"sink's transform":    {sink: fmt.Sprintf(`,"transform":%q`, mask), want: "map[card:x]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, q := kafkatest.Start(t, "events"), harness.Embedded(t).CreateQueue("orders")
			harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body, Attributes: map[string]localsqs.Attribute{
				"card": {DataType: "String", StringValue: `4111 "é"`},
				"tag":  {DataType: "Binary", BinaryValue: []byte{0, 0xff}},
			}}))
			path := filepath.Join(t.TempDir(), "config.json")
			config := fmt.Appendf(nil, `{"bindings":[{"queueUrl":%q%s}],"sink":{"url":%q%s}}`, q.URL, test.binding, cluster.URL("events"), test.sink)
			harness.Must(t, os.WriteFile(path, config, 0o600))
			q.SourceSQS("capture", "--config", path, "--drain").Run(t).WantStatus(0)

			record := cluster.Read("events")[0]
			if got := fmt.Sprint(headersOf(record)); got != test.want {
				t.Errorf("the headers are %q, want %q", got, test.want)
			}
			if (string(record.Value) == body) != (name == "raw") {
				t.Errorf("the value is %s", record.Value)
			}
		})
	}
}

func TestKafkaKeepsAGroupsOrderAroundARejectedRecord(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		deadLetters bool
		status      int
		want        []int
	}{
		"the group goes on after a dead letter": {true, 0, []int{0, 1, 3, 4}},
		"the group waits without one":           {false, 1, []int{0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, q := kafkatest.Start(t, "other"), harness.Embedded(t).CreateQueue("orders.fifo")
			harness.Must(t, cluster.CreateTopic("events", 3, map[string]string{"max.message.bytes": "2000"}))
			for n, padding := range []int{1, 1, 200_000, 1, 1} {
				body := fmt.Sprintf(`{"n":%d,"padding":%q}`, n, strings.Repeat("x", padding))
				harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body, GroupID: "one"}))
			}
			args := []string{"capture", q.URL, "--sink", cluster.URL("events"), "--drain"}
			if test.deadLetters {
				args = append(args, "--dlq", "file:"+t.TempDir())
			}
			harness.WantText(t, q.SourceSQS(args...).Run(t).WantStatus(test.status).Stderr, "MESSAGE_TOO_LARGE")

			var got []int
			for _, record := range cluster.Read("events") {
				got = append(got, harness.ParseDoc(t, record.Value).N)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("the topic has %v, want %v", got, test.want)
			}
		})
	}
}

func TestKafkaContinuesThePathwayInEachTopic(t *testing.T) {
	t.Parallel()
	cluster, q := kafkatest.Start(t, "paid"), harness.Embedded(t).CreateQueue("orders")
	harness.Must(t, cluster.CreateTopic("new", 1, nil))
	agent, payloads := harness.StartAgent(t)
	command := q.SendNumbered(`"type":"paid"`, `"type":"new"`).SourceSQS("capture", q.URL, "--sink", cluster.URL("%{.type}"), "--drain")
	command.Env = append(command.Env, "DD_DATA_STREAMS_ENABLED=true", "DD_TRACE_AGENT_URL="+agent)
	command.Run(t).WantStatus(0)

	var exported strings.Builder
	for len(payloads) > 0 {
		exported.WriteString(<-payloads)
	}
	for _, topic := range []string{"paid", "new"} {
		pathway, err := base64.StdEncoding.DecodeString(headersOf(cluster.Read(topic)[0])["dd-pathway-ctx-base64"])
		harness.Must(t, err)
		point := fmt.Sprintf(`"Hash":%d,"ParentHash":[1-9][^}]*\["direction:out","topic:%s","type:kafka"\]`, binary.LittleEndian.Uint64(pathway), topic)
		if !regexp.MustCompile(point).MatchString(exported.String()) {
			t.Errorf("nothing matches %s in %s", point, &exported)
		}
	}
}

func TestKafkaWithoutItsTopicFailsAtStart(t *testing.T) {
	t.Parallel()
	cluster, q := kafkatest.Start(t, "other"), harness.Embedded(t).CreateQueue("orders").Fill(1)
	outcome := q.SourceSQS("capture", q.URL, "--sink", cluster.URL("%{queue}")).Run(t).WantStatus(1)
	harness.WantText(t, outcome.Stderr, "the topic orders does not exist")
	q.WantLeft(1)
}
