package main

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/localsqs"
)

const (
	tick           = 50 * time.Millisecond
	perTick        = 21 // messages, shared evenly by the queues
	poisonOneIn    = 1000
	faultOneIn     = 50
	groupsAtOnce   = 50
	groupsLastFor  = 300 // messages, so that whatever is kept for each group shows as growth
	visibilityTime = "4" // seconds: shorter than an outage, so that leases must be extended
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

// send numbers its messages from 0, and keeps a steady rate until ctx ends.
func send(ctx context.Context, server *localsqs.Server) (sent int, err error) {
	queues, random := queueNames(), rand.New(rand.NewPCG(1, 1))
	for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
		for range perTick {
			queue, m := queues[sent%len(queues)], message(random, sent)
			if strings.HasSuffix(queue, ".fifo") {
				m.GroupID = fmt.Sprint("group-", sent/groupsLastFor+random.IntN(groupsAtOnce))
			}
			if err := server.Send(queue, m); err != nil {
				return sent, err
			}
			sent++
		}
	}
	return sent, nil
}

// message comes by one of a few Data Streams pathways.
func message(random *rand.Rand, n int) localsqs.Message {
	now := time.Now().UnixMilli()
	pathway := binary.AppendVarint(binary.AppendVarint(binary.LittleEndian.AppendUint64(nil, 1+random.Uint64N(8)), now), now)
	carrier := fmt.Sprintf(`{"dd-pathway-ctx-base64":%q}`, base64.StdEncoding.EncodeToString(pathway))
	return localsqs.Message{
		Body:       fmt.Sprintf(`{"n":%d,"poison":%t,"padding":"%s"}`, n, random.IntN(poisonOneIn) == 0, strings.Repeat("x", size(random))),
		Attributes: map[string]localsqs.Attribute{"_datadog": {DataType: "String", StringValue: carrier}},
	}
}

func size(random *rand.Rand) int {
	switch share := random.Float64(); {
	case share < 0.001:
		return random.IntN(1_000_000)
	case share < 0.05:
		return random.IntN(64_000)
	default:
		return random.IntN(2000)
	}
}

// transientFaults fails a share of the calls, and counts them.
func transientFaults(count *atomic.Int64) func(localsqs.Call) localsqs.Fault {
	faults := []localsqs.Fault{
		{Error: "500"},
		{Error: "503"},
		{Error: "RequestThrottled"},
		{Error: "KmsThrottled"},
		{Delay: time.Second},
		{DropRequest: true},
		{Hang: true},
		{DropResponse: true},
		{HangResponse: true},
		{CutResponse: true},
		{EmptyBody: true},
		{FailEntries: []int{0}},
		{CorruptBody: true},
		{OmitContentLength: true},
	}
	return func(call localsqs.Call) localsqs.Fault {
		// Start-up makes the other calls, and rightly gives up on a server that it has never reached.
		if !strings.Contains(call.Action, "Message") || rand.IntN(faultOneIn) > 0 {
			return localsqs.Fault{}
		}
		count.Add(1)
		return faults[rand.IntN(len(faults))]
	}
}
