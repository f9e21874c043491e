package sinks_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// shuffledChanges returns changes in a random order, and the "ID=VERSION" rows that applying them in order leaves.
func shuffledChanges(count, keys int) (changes []localsqs.Message, rows []string) {
	random, state := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for version := range count {
		id := random.IntN(keys)
		_, exists := state[id]
		gone := exists && random.IntN(4) == 0
		if state[id] = version; gone {
			delete(state, id)
		}
		changes = append(changes, localsqs.Message{Body: fmt.Sprintf(`{"id":%d,"v":%d,"gone":%t}`, id, version, gone)})
	}
	random.Shuffle(count, func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	for id, version := range state {
		rows = append(rows, fmt.Sprintf("%d=%d", id, version))
	}
	slices.Sort(rows)
	return changes, rows
}

func TestShuffledChangesEndInOrderInSpiteOfKills(t *testing.T) {
	const count, keys, kills = 50_000, 5_000, 10
	db, x := harness.NewPostgres(t), newSearchIndex(t)
	x.do("PUT /NAME", `{"settings":{"number_of_replicas":0},"mappings":{"dynamic":false}}`)
	q := harness.Embedded(t).CreateQueue("changes", "VisibilityTimeout=5")
	var deliveries, deletions atomic.Int64
	q.Local.Observe(func(event localsqs.Event) {
		if event.Kind == localsqs.Delivered {
			deliveries.Add(1)
		}
		if event.Kind == localsqs.Deleted {
			deletions.Add(1)
		}
	})
	capture := q.SourceSQS("capture", "--config", harness.WriteConfig(t, `{"bindings":[{"queueUrl":%q,%s}],"sinks":[{"url":%q},{%s}]}`,
		q.URL, changeStages, db.URL.String()+"&table=t", x.options()))
	replicas := []*harness.Process{capture.Start(t), capture.Start(t)}

	changes, want := shuffledChanges(count, keys)
	for round := range slices.Chunk(changes, count/kills) {
		// Some of the round is stored before the kill, and the rest is on its way.
		target := deletions.Load() + int64(len(round)/2)
		harness.Must(t, q.Local.Send(q.Name, round...))
		harness.Eventually(t, "progress", func() bool { return deletions.Load() >= target })
		replicas[0].Signal(syscall.SIGKILL)
		replicas[0].Finish()
		replicas = append(replicas[1:], capture.Start(t))
	}
	q.AwaitDepth(harness.Depth{})
	for _, replica := range replicas {
		replica.Signal(syscall.SIGKILL)
		replica.Finish()
	}

	if deliveries.Load() == count {
		t.Error("no kill caused a redelivery")
	}
	table := db.Strings("SELECT _id || '=' || (_document->>'v') FROM t")
	slices.Sort(table)
	for name, got := range map[string][]string{"table": table, "index": x.versions()} {
		if !slices.Equal(got, want) {
			t.Errorf("the %s's %d rows differ from the %d that the changes give in order", name, len(got), len(want))
		}
	}
}
