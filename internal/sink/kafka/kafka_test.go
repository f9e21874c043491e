package kafka_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"source-sqs/document"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/kafka"
	"source-sqs/tests/kafkatest"
)

const queueURL = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string, options kafka.Options) *kafka.Destination {
	t.Helper()
	u, err := kafka.ParseURL(url)
	must(t, err)
	d, err := kafka.New(u, options)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func batchOf(documents ...string) *sink.Batch {
	batch := new(sink.Batch)
	for i, text := range documents {
		batch.Records = append(batch.Records, &sink.Record{QueueURL: queueURL, Key: fmt.Sprint(i), Document: []byte(text), Message: new(document.Message)})
	}
	return batch
}

// outcomes has a letter for each record: stored, rejected or failed.
func outcomes(batch *sink.Batch) string {
	var letters []byte
	for _, r := range batch.Records {
		switch _, rejected := errors.AsType[*reject.Error](r.Failure()); {
		case rejected:
			letters = append(letters, 'r')
		case r.Failure() != nil:
			letters = append(letters, 'f')
		default:
			letters = append(letters, 's')
		}
	}
	return string(letters)
}

func wantPermanent(t *testing.T, err error, text string) {
	t.Helper()
	if !sink.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (permanent: %t), want a permanent error with %q", err, sink.IsPermanent(err), text)
	}
}

func incompressible(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return `{"text":"` + text.String() + `"}`
}

func TestRecordsAreAcknowledgedByAllIdempotentAndCompressed(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events")
	acks := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Observe: true, When: func(r kmsg.Request) bool {
		return r.(*kmsg.ProduceRequest).Acks == -1
	}})
	must(t, open(t, c.URL("events"), kafka.Options{}).Write(t.Context(), batchOf(`{"a":"`+strings.Repeat("a", 999)+`"}`)))
	if r := c.Read("events")[0]; acks.Hits() == 0 || r.ProducerID < 0 || r.Attrs.CompressionType() == 0 {
		t.Errorf("requests with acks=all: %d, producer ID: %d, compression: %d", acks.Hits(), r.ProducerID, r.Attrs.CompressionType())
	}
}

func TestKeysGoToTheJavaClientsPartitions(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events")
	batch := batchOf("{}", "{}", "{}")
	batch.Records[0].UserKey, batch.Records[0].Group, batch.Records[1].Group = "customer-1", "unused", "groupé"
	must(t, open(t, c.URL("events"), kafka.Options{}).Write(t.Context(), batch))

	got := map[string]int32{}
	for _, r := range c.Read("events") {
		got[string(r.Key)] = r.Partition
	}
	// From librdkafka's murmur2 partitioner, which matches Java's.
	if want := map[string]int32{"customer-1": 3, "groupé": 5, "orders/2": 2}; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyTheRecordThatIsTooLargeIsRejected(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		topicLimit, size int
		want             string
	}{
		"by the broker":             {5000, 6000, "sssrss"},
		"by a default broker":       {1048588, 1100000, "sssrss"},
		"by the client":             {99 << 20, 17 << 20, "sssrss"},
		"not if the topic has room": {4 << 20, 1100000, "ssssss"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kafkatest.Start(t, "other")
			must(t, c.CreateTopic("events", 1, map[string]string{"max.message.bytes": fmt.Sprint(test.topicLimit)}))
			d := open(t, c.URL("events"), kafka.Options{})
			small, large := incompressible(2000), incompressible(test.size)
			var writers sync.WaitGroup
			for range 3 {
				writers.Go(func() {
					batch := batchOf(small, small, small, large, small, small)
					if err := d.Write(t.Context(), batch); err != nil || outcomes(batch) != test.want {
						t.Errorf("got %s and %v, want %s", outcomes(batch), err, test.want)
					}
				})
			}
			writers.Wait()
			if got, want := len(c.Read("events")), 3*strings.Count(test.want, "s"); got != want {
				t.Errorf("the topic has %d records, want %d", got, want)
			}
		})
	}
}

func TestAMissingTopicIsTheDestinationsFault(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "other", kfake.AllowAutoTopicCreation())
	wantPermanent(t, open(t, c.URL("sqs.%{queue}"), kafka.Options{Queues: []string{"orders"}}).Check(t.Context()), "sqs.orders does not exist")
	wantPermanent(t, open(t, c.URL("sqs.%{queue}"), kafka.Options{}).Write(t.Context(), batchOf("{}")), "does not exist")

	d := open(t, c.URL("events"), kafka.Options{})
	wantPermanent(t, d.Check(t.Context()), "events does not exist")
	for range 2 { // the second time, it was deleted in mid-run
		wantPermanent(t, d.Write(t.Context(), batchOf("{}")), "events does not exist")
		must(t, c.CreateTopic("events", 1, nil))
		must(t, d.Write(t.Context(), batchOf("{}")))
		must(t, c.DeleteTopic("events"))
	}
}

func TestAMissingTopicNamedByAFieldHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "e.paid")
	d := open(t, c.URL("e.%{.type}"), kafka.Options{})
	must(t, d.Check(t.Context()))
	batch := batchOf(`{"type":"new"}`, `{"type":"paid"}`, `{"type":"../\u0000"}`, `{}`)
	must(t, d.Write(t.Context(), batch))
	if got := outcomes(batch); got != "rsrr" || len(c.Read("e.paid")) != 1 {
		t.Errorf("got %s", got)
	}
}

func TestABriefUnknownTopicLosesAndRejectsNothing(t *testing.T) {
	t.Parallel()
	small, large := `{"t":"events"}`, `{"t":"events","pad":"`+strings.Repeat("x", 1_010_000)+`"}` // one for each client
	for name, documents := range map[string][2]string{"shared is idle": {small, large}, "exclusive is idle": {large, small}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kafkatest.Start(t, "events")
			d, idle, failing := open(t, c.URL("%{.t}"), kafka.Options{}), documents[0], documents[1]
			must(t, d.Write(t.Context(), batchOf(idle)))

			var healed atomic.Bool
			c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.UnknownTopicOrPartition, Count: -1, When: func(kmsg.Request) bool { return !healed.Load() }})
			batch := batchOf(failing)
			if err := d.Write(t.Context(), batch); err == nil || sink.IsPermanent(err) || outcomes(batch) != "f" {
				t.Errorf("got %s and %v, want a transient failure", outcomes(batch), err)
			}
			healed.Store(true)

			must(t, d.Write(t.Context(), batchOf(failing)))
			must(t, d.Write(t.Context(), batchOf(idle)))
			if got := len(c.Read("events")); got != 3 {
				t.Errorf("the topic has %d records, want 3", got)
			}
		})
	}
}

func TestARecordThatWasGivenUpDoesNotHideTheNext(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events")
	d := open(t, c.URL("events"), kafka.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	c.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.DropControl()
		cancel()
		c.SetDown(true) // the record is stored, and its response is lost
		c.SetDown(false)
		return nil, nil, false
	})
	if err := d.Write(ctx, batchOf(`"first"`)); err == nil {
		t.Fatal("the write succeeded")
	}
	for d.Write(t.Context(), batchOf(`"second"`)) != nil { // it may fail with the first
		must(t, t.Context().Err())
	}
	if records := c.Read("events"); string(records[len(records)-1].Value) != `"second"` {
		t.Errorf("the last record is %s", records[len(records)-1].Value)
	}
}

func TestARefusedTimestampIsTheDestinationsFault(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events")
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidTimestamp, Count: -1})
	wantPermanent(t, open(t, c.URL("events"), kafka.Options{}).Write(t.Context(), batchOf("{}")), "clock")
}

func TestDeniedWritesAreTheDestinationsFault(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events", kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("SCRAM-SHA-512", "reader", "secret", kfake.ACL{
		Resource: kmsg.ACLResourceTypeTopic, Name: "events", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationRead, Allow: true,
	}))
	wantPermanent(t, open(t, c.URL("events"), kafka.Options{Username: "reader", Password: "secret"}).Check(t.Context()), "denied")

	c = kafkatest.Start(t, "events")
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	wantPermanent(t, open(t, c.URL("events"), kafka.Options{}).Write(t.Context(), batchOf("{}", "{}")), "denied")
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate
	issuer.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))

	for mechanism, option := range map[string]string{"PLAIN": "&sasl=PLAIN", "SCRAM-SHA-256": "&sasl=scram-sha-256", "SCRAM-SHA-512": ""} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			c := kafkatest.Start(t, "events", kfake.TLS(&tls.Config{Certificates: issuer.TLS.Certificates}),
				kfake.EnableSASL(), kfake.Superuser(mechanism, "capture", "secret"))
			untrusted := strings.Replace(c.URL("events"), "kafka:", "kafka+tls:", 1)
			url, user := untrusted+"?ca_file="+caFile+option, kafka.Options{Username: "capture", Password: "secret"}

			d := open(t, url, user)
			must(t, d.Check(t.Context()))
			must(t, d.Write(t.Context(), batchOf("{}")))

			wantPermanent(t, open(t, untrusted, user).Check(t.Context()), "ca_file")
			if err := open(t, url, kafka.Options{Username: "capture", Password: "wrong"}).Check(t.Context()); !strings.Contains(fmt.Sprint(err), "password") {
				t.Errorf("a wrong password gives %v", err)
			}
			if err := open(t, c.URL("events"), user).Check(t.Context()); !strings.Contains(fmt.Sprint(err), "kafka+tls://") {
				t.Errorf("no TLS gives %v", err)
			}
		})
	}
}

func TestARefusedSignInIsPermanentAndNeverFallsBackToPlain(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events", kfake.EnableSASL(), kfake.Superuser("PLAIN", "capture", "secret"))
	c.ControlKey(kmsg.SASLHandshake.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if r.(*kmsg.SASLHandshakeRequest).Mechanism == "PLAIN" {
			t.Error("the client tried PLAIN")
		}
		response := r.ResponseKind().(*kmsg.SASLHandshakeResponse)
		response.ErrorCode, response.SupportedMechanisms = kerr.UnsupportedSaslMechanism.Code, []string{"PLAIN"}
		return response, nil, true
	})
	wantPermanent(t, open(t, c.URL("events"), kafka.Options{Username: "capture", Password: "secret"}).Check(t.Context()), "sasl option")
}

func TestACancelledWriteReturnsAndKeepsNothingOfTheBatch(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, "events")
	ctx, cancel := context.WithCancel(t.Context())
	returned, answered := make(chan struct{}), make(chan struct{})
	c.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.DropControl()
		cancel()
		c.SleepControl(func() { <-returned })
		close(answered)
		return nil, nil, false
	})
	batch := batchOf(`{"n":1}`)
	if err := open(t, c.URL("events"), kafka.Options{}).Write(ctx, batch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	clear(batch.Records[0].Document) // the race detector reports any later use
	*batch.Records[0] = sink.Record{}
	close(returned)
	<-answered
}
