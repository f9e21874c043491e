package localsqs_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
)

func longPoll() sqs.ReceiveMessageInput { return sqs.ReceiveMessageInput{WaitTimeSeconds: 20} }

// takes wants f to last exactly so long on the virtual clock.
func (r *fixture) takes(want time.Duration, f func()) {
	r.t.Helper()
	start := time.Now()
	f()
	if got := time.Since(start); got != want {
		r.t.Errorf("took %v, want %v", got, want)
	}
}

func TestLongPollEndsAsSoonAsThereIsAMessage(t *testing.T) {
	simulate(t, "q", localsqs.Options{}, func(r *fixture) {
		r.takes(20*time.Second, func() { r.expectFrom(longPoll(), "") })

		time.AfterFunc(3*time.Second, func() { r.send("sent") })
		r.takes(3*time.Second, func() { r.expectFrom(sqs.ReceiveMessageInput{WaitTimeSeconds: 20, VisibilityTimeout: 7}, "sent") })
		r.takes(7*time.Second, func() { r.deleteBatch(r.expectFrom(longPoll(), "sent")...) })

		r.must(r.Send("q", localsqs.Message{Body: "delayed", Delay: 5 * time.Second}))
		r.wantDepth(localsqs.Depth{Delayed: 1})
		r.takes(5*time.Second, func() { r.expectFrom(longPoll(), "delayed") })
	})
}

func TestOneMessageWakesOneOfManyPollsAndCloseTheRest(t *testing.T) {
	simulate(t, "q", localsqs.Options{}, func(r *fixture) {
		ended := make(chan error, 500)
		var polls sync.WaitGroup
		for range cap(ended) {
			polls.Go(func() {
				_, err := r.receive(longPoll())
				ended <- err
			})
		}
		synctest.Wait()
		r.send("a1")
		synctest.Wait()
		if len(ended) != 1 {
			t.Fatalf("%d polls ended", len(ended))
		}
		r.must(<-ended)
		r.takes(0, func() { r.Close(); polls.Wait() })
		if <-ended == nil {
			t.Error("a poll was answered by a closed server")
		}
	})
}

func TestCancelledPollTakesMessagesOnlyByFault(t *testing.T) {
	for outlive, want := range map[bool]localsqs.Depth{false: {Visible: 1}, true: {InFlight: 1}} {
		simulate(t, "q", localsqs.Options{}, func(r *fixture) {
			r.always(localsqs.Fault{OutliveCancel: outlive})
			abandon := func() {
				ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
				defer cancel()
				if _, err := r.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: r.url, WaitTimeSeconds: 20}); err == nil {
					t.Error("a cancelled poll was answered")
				}
			}
			abandon()
			r.send("a1")
			r.wantDepth(want)

			r = r.another("late", nil)
			abandon()
			time.Sleep(19 * time.Second)
			r.send("a1")
			r.wantDepth(localsqs.Depth{Visible: 1})
		})
	}
}

func TestStandardHandlesOutliveTheirVisibility(t *testing.T) {
	simulate(t, "q", localsqs.Options{}, func(r *fixture) {
		r.send("deleted extended superseded")
		held := r.expect("deleted extended superseded")
		time.Sleep(time.Minute)
		r.must(r.delete(held[0]))
		r.wantCode(r.hide(held[0], 60), "InvalidParameterValue")
		r.must(r.hide(held[1], 60))
		r.expect("superseded")
		r.must(r.delete(held[2]))
		r.wantCode(r.hide(held[2], 60), "AWS.SimpleQueueService.MessageNotInflight")
		r.wantDepth(localsqs.Depth{InFlight: 2})
	})
}

func TestVisibilityEndsTwelveHoursAfterTheReceive(t *testing.T) {
	simulate(t, "q", localsqs.Options{}, func(r *fixture) {
		r.send("a1")
		m := r.expect("a1")[0]
		time.Sleep(10 * time.Second)
		r.wantCode(r.hide(m, 43_191), "InvalidParameterValue")
		r.must(r.hide(m, 43_190))
		time.Sleep(12 * time.Hour)
		r.wantCode(r.delete(m), "InvalidParameterValue")
		r.expect("a1")
	})
}

func TestOnlyAStandardShortPollIsOverLimit(t *testing.T) {
	simulate(t, "q", localsqs.Options{InFlightLimit: 2}, func(r *fixture) {
		fifo := r.another("q.fifo", nil)
		fifo.send("a1 b1 c1")
		fifo.expect("a1 b1")
		fifo.expect("")

		r.send("a1 a2 a3")
		held := r.expect("a1 a2")
		_, err := r.receive(sqs.ReceiveMessageInput{})
		r.wantCode(err, "OverLimit")
		time.AfterFunc(time.Second, func() { r.deleteBatch(held[0]) })
		r.takes(time.Second, func() { r.expectFrom(longPoll(), "a3") })
		synctest.Wait()
	})
}

func TestRetentionDiscardsMessages(t *testing.T) {
	simulate(t, "q", localsqs.Options{}, func(r *fixture) {
		r = r.another("brief.fifo", map[string]string{"MessageRetentionPeriod": "60"})
		r.send("a1")
		time.Sleep(30 * time.Second)
		r.send("a2")
		time.Sleep(30 * time.Second)
		r.expect("a2")
	})
}

func TestRedriveTellsAMessagesWholeHistory(t *testing.T) {
	const arn = "arn:aws:sqs:eu-west-1:000000000000:"
	simulate(t, "dead", localsqs.Options{Region: "eu-west-1"}, func(dead *fixture) {
		r := dead.another("q", map[string]string{"RedrivePolicy": `{"deadLetterTargetArn":"` + arn + `dead","maxReceiveCount":"2"}`})
		var history []string
		start := time.Now()
		r.Observe(func(e localsqs.Event) {
			history = append(history, fmt.Sprint(e.At.Sub(start), " ", e.Queue, " ", e.Kind, " ", e.AccessKeyID))
		})
		r.send("a1")
		r.must(r.hide(r.expect("a1")[0], 0))
		m := r.expect("a1")[0]
		r.must(r.hide(m, 5))
		time.AfterFunc(10*time.Second, func() { r.expect("") })
		letter := dead.expectFrom(longPoll(), "a1")[0]
		synctest.Wait()
		if *letter.MessageId != *m.MessageId || letter.Attributes["DeadLetterQueueSourceArn"] != arn+"q" {
			t.Errorf("the dead letter is %+v", letter)
		}
		dead.must(dead.delete(letter))

		want := []string{
			"0s q sent ", "0s q delivered local", "0s q released local", "0s q delivered local", "0s q extended local",
			"5s q lapsed ", "10s q redriven local", "10s dead sent ", "10s dead delivered local", "10s dead deleted local",
		}
		if !slices.Equal(history, want) {
			t.Errorf("history is\n%q, want\n%q", history, want)
		}
	})
}

func TestLatencyIsAddedToEachRoundTrip(t *testing.T) {
	simulate(t, "q", localsqs.Options{Latency: 40 * time.Millisecond}, func(r *fixture) {
		r.takes(40*time.Millisecond, func() { r.expect("") })
		r.always(localsqs.Fault{Delay: time.Second})
		r.takes(1040*time.Millisecond, func() { r.expect("") })
		if got := r.Requests(); len(got) != 1 || got["ReceiveMessage"] != 2 {
			t.Errorf("requests are %v", got)
		}
	})
}

// drain empties a backlog of 1,000, and returns the IDs of each receive.
func drain(t *testing.T, name string, options localsqs.Options) (batches [][]string) {
	t.Helper()
	r := newFixture(t, name, options)
	r.must(r.Fill(name, 1000, localsqs.Message{Body: "same", GroupID: "a"}))
	for r.Depth(name) != (localsqs.Depth{}) {
		messages, err := r.receive(sqs.ReceiveMessageInput{})
		r.must(err)
		var ids []string
		for _, m := range messages {
			ids = append(ids, *m.MessageId)
		}
		if batches = append(batches, ids); len(messages) > 0 {
			r.deleteBatch(messages...)
		}
	}
	return batches
}

func TestRaggedReceivesFollowTheSeed(t *testing.T) {
	options := localsqs.Options{ShortReceives: 0.5, Seed: 1}
	batches := drain(t, "q", options)
	sizes := map[int]int{}
	for _, batch := range batches {
		sizes[len(batch)]++
	}
	if full := float64(sizes[10]) / float64(len(batches)); sizes[0] == 0 || full < 0.35 || full > 0.65 {
		t.Errorf("batches by size are %v", sizes)
	}
	if !slices.EqualFunc(batches, drain(t, "q", options), slices.Equal) {
		t.Error("the same seed gave another history")
	}
}

func TestOnlyStandardQueuesDeliverDuplicates(t *testing.T) {
	for name, bounds := range map[string][2]int{"q": {1060, 1140}, "q.fifo": {1000, 1000}} {
		ids := slices.Concat(drain(t, name, localsqs.Options{Duplicates: 0.1})...)
		slices.Sort(ids)
		if deliveries, distinct := len(ids), len(slices.Compact(ids)); distinct != 1000 || deliveries < bounds[0] || deliveries > bounds[1] {
			t.Errorf("%s: %d deliveries of %d messages", name, deliveries, distinct)
		}
	}
}
