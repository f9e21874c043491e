package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	tick           = 100 * time.Millisecond // between notifications
	poisonOneIn    = 1000                   // documents
	groupsAtOnce   = 50
	groupsLastFor  = 10   // notifications, so that whatever is kept for each group shows as growth
	visibilityTime = "15" // seconds: short enough that an outage makes a replica extend it
)

func queueNames() []string { return []string{"orders", "events", "payments.fifo"} }

func createQueues(server *localsqs.Server) error {
	for _, name := range queueNames() {
		if _, err := server.CreateQueue(name, map[string]string{"VisibilityTimeout": visibilityTime}); err != nil {
			return err
		}
	}
	return nil
}

// sent counts the traffic. Documents are numbered from 0.
type sent struct{ notifications, documents int }

// send uploads objects and announces them, at a steady rate, until ctx ends.
func send(ctx context.Context, s *servers) (total sent, err error) {
	queues, random, zipper := queueNames(), rand.New(rand.NewPCG(1, 1)), gzip.NewWriter(nil)
	for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
		var object bytes.Buffer
		zipper.Reset(&object)
		if _, err := zipper.Write(lines(random, &total.documents)); err != nil {
			return total, err
		}
		if err := zipper.Close(); err != nil {
			return total, err
		}
		key, size := fmt.Sprintf("logs/%d.jsonl.gz", total.notifications), object.Len()
		if _, err := s.s3.PutObject(uploadsBucket, key, map[string]string{}, &object, int64(size), nil); err != nil {
			return total, err
		}
		queue, m := queues[total.notifications%len(queues)], notification(random, key, size)
		if strings.HasSuffix(queue, ".fifo") {
			m.GroupID, m.DeduplicationID = fmt.Sprint("group-", total.notifications/groupsLastFor+random.IntN(groupsAtOnce)), key
		}
		if err := s.sqs.Send(queue, m); err != nil {
			return total, err
		}
		total.notifications++
	}
	return total, nil
}

// lines returns the content of an object, and advances the number of the next document. A few objects are long.
func lines(random *rand.Rand, next *int) (text []byte) {
	count := 1 + random.IntN(30)
	if random.IntN(200) == 0 {
		count = 1000
	}
	for range count {
		text = fmt.Appendf(text, `{"n":%d,"email":"user%[1]d@example.com","poison":%t,"padding":"%s"}`+"\n",
			*next, random.IntN(poisonOneIn) == 0, strings.Repeat("x", padding(random)))
		*next++
	}
	return text
}

func padding(random *rand.Rand) int {
	switch share := random.Float64(); {
	case share < 0.0001:
		return random.IntN(1_000_000)
	case share < 0.005:
		return random.IntN(64_000)
	default:
		return random.IntN(1000)
	}
}

// notification comes by one of a few Data Streams pathways.
func notification(random *rand.Rand, key string, size int) localsqs.Message {
	now := time.Now().UnixMilli()
	pathway := binary.AppendVarint(binary.AppendVarint(binary.LittleEndian.AppendUint64(nil, 1+random.Uint64N(8)), now), now)
	carrier := fmt.Sprintf(`{"dd-pathway-ctx-base64":%q}`, base64.StdEncoding.EncodeToString(pathway))
	return localsqs.Message{
		Body: fmt.Sprintf(`{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","awsRegion":"us-east-1","eventName":"ObjectCreated:Put",`+
			`"s3":{"bucket":{"name":%q},"object":{"key":%q,"size":%d}}}]}`, uploadsBucket, key, size),
		Attributes: map[string]localsqs.Attribute{"_datadog": {DataType: "String", StringValue: carrier}},
	}
}
