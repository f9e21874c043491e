package oncall_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/toolbox/triage"
	"source-sqs/tests/harness"
)

// errorType gives 2,500 timeouts, 1,500 invalid and 1,000 denied. The messages of a FIFO group have one type.
func errorType(n int) string {
	return [10]string{"Timeout", "Invalid", "Timeout", "Denied", "Timeout", "Invalid", "Timeout", "Denied", "Timeout", "Invalid"}[n%10]
}

func TestOneErrorTypeIsRedrivenOnceWhileAConsumerFailsEverything(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		const messages, groups, rate = 5000, 500, 500
		dead := harness.Embedded(t).CreateQueue("dead-" + name)
		source := sourceOf(dead, name)
		for n := range messages {
			m := localsqs.Message{Body: fmt.Sprintf(`{"n":%d,"error":{"type":%q}}`, n, errorType(n))}
			if source.FIFO() {
				m.GroupID = fmt.Sprint(n % groups)
			}
			harness.Must(t, source.Local.Send(name, m))
		}
		failAll(source)

		counts := dead.SourceSQS("peek", dead.Name, "--count-by", ".error.type").Run(t).WantStatus(0)
		if got := strings.Join(strings.Fields(counts.Stdout), " "); got != "COUNT VALUE 2500 Timeout 1500 Invalid 1000 Denied" {
			t.Errorf("counted %s", got)
		}
		harness.WantText(t, counts.Stderr, "Looked at 5000 messages")
		dead.WantLeft(messages)

		args := []string{"redrive", dead.Name, "--filter", `.error.type == "Invalid"`, "--rate", fmt.Sprint(rate), "--json"}
		want := triage.RedriveTotals{Moved: 1500, Skipped: 3500}
		if got := parse[triage.RedriveTotals](t, dead.SourceSQS(append(args, "--dry-run")...).Run(t).WantStatus(0).Stdout); got != want {
			t.Errorf("the dry run counted %+v", got)
		}
		dead.WantLeft(messages)

		var mu sync.Mutex
		var moved []localsqs.Event
		dead.Local.Observe(func(e localsqs.Event) {
			if e.Kind == localsqs.Sent && e.Queue == name {
				mu.Lock()
				defer mu.Unlock()
				moved = append(moved, e)
			}
		})
		running, ended := dead.SourceSQS(args...).Start(t), make(chan harness.Outcome, 1)
		go func() { ended <- running.Finish() }()
		for len(ended) == 0 {
			failOnce(source)
			time.Sleep(time.Millisecond)
		}
		got := parse[triage.RedriveTotals](t, (<-ended).WantStatus(0).Stdout)
		if want.Arrived = got.Arrived; got != want {
			t.Errorf("the redrive counted %+v", got)
		}
		failAll(source)
		dead.WantLeft(messages)

		mu.Lock()
		defer mu.Unlock()
		seen, lastInGroup := map[int]bool{}, map[string]int{}
		for _, e := range moved {
			n := harness.ParseDoc(t, []byte(e.Body)).N
			if seen[n] || errorType(n) != "Invalid" || source.FIFO() && (n < lastInGroup[e.GroupID] || e.GroupID != fmt.Sprint(n%groups)) {
				t.Fatalf("message %d was moved twice, out of order, or though it was not chosen", n)
			}
			seen[n], lastInGroup[e.GroupID] = true, n
		}
		if len(seen) != 1500 {
			t.Fatalf("%d messages were moved", len(seen))
		}
		// A slow machine can only make this longer.
		if took := moved[len(moved)-1].At.Sub(moved[0].At); took < 1500/rate*time.Second*2/3 {
			t.Errorf("they were moved in %s, which is faster than the rate allows", took)
		}
	})
}

func TestRedriveLeavesMessagesUnchangedAndReturnsEachToItsSource(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		dead := harness.Embedded(t).CreateQueue("dead-" + name)
		want := consume(sendAwkward(dead.CreateQueue("reference-" + name)))
		first, second := sendAwkward(sourceOf(dead, "first-"+name)), sourceOf(dead, "second-"+name).Fill(3)
		failAll(first)
		failAll(second)

		harness.WantText(t, dead.SourceSQS("redrive", dead.URL).Run(t).WantStatus(0).Stdout, fmt.Sprintf("Moved %d messages", len(want)+3))
		dead.WantLeft(0)
		second.WantLeft(3)
		wantSameMessages(first, want)
	})
}

// wantSameMessages empties a queue, and compares its messages. Order counts only in a FIFO queue.
func wantSameMessages(q *harness.Queue, want []string) {
	q.T.Helper()
	got := consume(q)
	if !q.FIFO() {
		slices.Sort(got)
		want = slices.Sorted(slices.Values(want))
	}
	if !slices.Equal(got, want) {
		q.T.Errorf("%s has\n%.200q\nwant\n%.200q", q.Name, got, want)
	}
}

func TestASkippedMessageHoldsBackItsGroup(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead.fifo").Fill(3 * harness.FifoGroups)
	to := dead.CreateQueue("orders.fifo")
	result := dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--filter", ".n != 4").Run(t).WantStatus(0)
	harness.WantText(t, result.Stdout, "Moved 10 messages", "2 skipped", "holds back")
	if left := dead.Drain(); len(left) != 2 || left[0].N != 4 || left[1].N != 8 {
		t.Errorf("left %v", left)
	}
}

func TestAKilledRedriveLosesNothing(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		dead := harness.EmbeddedWithLatency(t, 2*time.Millisecond).CreateQueue("dead-"+name, "VisibilityTimeout=1").Fill(400)
		to := dead.CreateQueue(name)
		command := dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--rate", "200")
		running := command.Start(t)
		harness.Eventually(t, "some to be moved", func() bool { return to.Depth().Visible > 50 })
		running.Signal(os.Kill)
		running.Wait()
		harness.Eventually(t, "the rest to be visible", func() bool { return dead.Depth().Hidden == 0 })
		command.Run(t).WantStatus(0)

		dead.WantLeft(0)
		to.Sent = dead.Sent
		docs := to.Drain()
		for i := range docs {
			docs[i].Meta.MessageID, docs[i].Meta.SentTimestamp = "any", time.Time{} // a repeat is a new message
		}
		if repeats := to.WantAll(docs); to.FIFO() && repeats > 0 {
			t.Errorf("the FIFO queue has %d duplicates", repeats)
		}
	})
}

func TestARedriveThatCannotSendFailsAndReleasesEverything(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead").Fill(30)
	harness.WantText(t, dead.SourceSQS("redrive", dead.Name).Run(t).WantStatus(1).LastLine(), "--to")
	harness.WantText(t, dead.SourceSQS("redrive", dead.Name, "--to", dead.URL).Run(t).WantStatus(2).Stderr, "loop")

	to := dead.CreateQueue("orders")
	dead.Fail("SendMessage", localsqs.Fault{Error: "AccessDenied"})
	harness.WantText(t, dead.SourceSQS("redrive", dead.Name, "--to", to.Name).Run(t).WantStatus(1).LastLine(), "sqs:SendMessage")
	dead.WantLeft(30)
}

func TestRedriveStopsAtMaxMessages(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead").Fill(100)
	to := dead.CreateQueue("orders")
	dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--filter", ".n % 4 == 0", "--max-messages", "15").Run(t).WantStatus(0)
	to.WantLeft(15)
	dead.WantLeft(85)
}

func TestAnInterruptedRedriveOrReplayStopsAndCountsWhatItSent(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"redrive", "replay"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			from := harness.Embedded(t).CreateQueue("dead.fifo").Fill(200)
			to, url := from.CreateQueue("orders.fifo"), "file:"+t.TempDir()
			args := []string{"redrive", from.Name, "--to", to.Name, "--json"}
			if command == "replay" {
				archive(from, url, "UNUSED=", "")
				args = []string{"replay", url, "--sink", "sqs:" + to.Name, "--json"}
			}
			from.Fail("SendMessage", localsqs.Fault{Delay: 400 * time.Millisecond})
			running := from.SourceSQS(args...).Start(t)
			harness.Eventually(t, "the first to be sent", func() bool { return to.Depth().Visible > 0 })
			running.Signal(os.Interrupt)

			got := parse[struct{ Moved, Replayed int }](t, running.Finish().WantStatus(1).Stdout)
			if to.WantLeft(got.Moved + got.Replayed); command == "redrive" {
				from.WantLeft(200 - got.Moved)
			}
		})
	}
}

func TestRedriveOnMoto(t *testing.T) {
	t.Parallel()
	dead := harness.Moto(t).CreateQueue("dead")
	source := sourceOf(dead, "orders")
	dead.Fill(20)
	harness.WantText(t, dead.SourceSQS("redrive", dead.Name, "--to", source.Name, "--filter", ".n < 5").Run(t).WantStatus(0).Stdout, "Moved 5 messages", "15 skipped")
	source.WantLeft(5)
	dead.WantLeft(15)
}

func TestAMessageThatNamesNoSourceStays(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead").Fill(2)
	source := sourceOf(dead, "orders").Fill(3)
	failAll(source)
	for _, flag := range []string{"--dry-run", "--json"} {
		harness.WantText(t, dead.SourceSQS("redrive", dead.Name, flag).Run(t).WantStatus(1).Stderr, "--to")
	}
	source.WantLeft(3)
	dead.WantLeft(2)
}
