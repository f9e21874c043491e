package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	tick           = 200 * time.Millisecond // between notifications
	poisonOneIn    = 1000                   // documents
	damagedOneIn   = 100                    // objects
	groupsAtOnce   = 50
	groupsLastFor  = 10   // notifications, so that whatever is kept for each group shows as growth
	visibilityTime = "15" // seconds: short enough that an outage makes a replica extend it
)

// poison is a quantity that the database's column refuses.
const poison = "many"

var objectKey = regexp.MustCompile(`exports/\d+\.csv\.gz`)

func emailOf(number int) string { return fmt.Sprintf("%s.%d@example.com", secret, number) }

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
type sent struct {
	notifications, documents int
	damaged                  []string // the keys of the objects that have a row with too many fields
}

// send uploads objects and announces them, at a steady rate, until ctx ends.
func send(ctx context.Context, s *servers) (total sent, err error) {
	queues, random, zipper := queueNames(), rand.New(rand.NewPCG(1, 1)), gzip.NewWriter(nil)
	for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
		key, text := fmt.Sprintf("exports/%d.csv.gz", total.notifications), rows(random, &total.documents)
		if total.notifications%damagedOneIn == 0 {
			text = fmt.Appendf(text, "0,%s,%s-0,1,,extra\n", emailOf(0), secret)
			total.damaged = append(total.damaged, key)
		}
		var object bytes.Buffer
		zipper.Reset(&object)
		if _, err := zipper.Write(text); err != nil {
			return total, err
		}
		if err := zipper.Close(); err != nil {
			return total, err
		}
		size := object.Len()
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

// rows returns the content of an object, and advances the number of the next document. A few objects are long.
func rows(random *rand.Rand, next *int) []byte {
	text := []byte("number,email,card,quantity,note\n")
	count := 1 + random.IntN(30)
	if random.IntN(200) == 0 {
		count = 1000
	}
	for range count {
		quantity := strconv.Itoa(random.IntN(10))
		if random.IntN(poisonOneIn) == 0 {
			quantity = poison
		}
		text = fmt.Appendf(text, "%d,%s,%s-%[1]d,%[4]s,\"two lines,\n%s\"\n",
			*next, emailOf(*next), secret, quantity, strings.Repeat("x", padding(random)))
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
