package localsqs_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/localsqs"
)

func TestGroupIsLockedByPosition(t *testing.T) {
	for _, c := range []struct {
		name     string
		extended []int
		want     string
	}{
		{"all lapse", nil, "a1 a2 a3 a4"},
		{"the head alone lapses", []int{1, 2}, "a1"},
		{"the second is extended", []int{1}, "a1"},
		{"the head is extended", []int{0}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
				r.send("a1 a2 a3")
				held := r.expect("a1 a2 a3")
				r.send("a4")
				for _, i := range c.extended {
					r.must(r.hide(held[i], 60))
				}
				time.Sleep(30 * time.Second)
				r.expect(c.want)
			})
		})
	}
}

func TestReceiveEmptiesOneGroupBeforeTheNext(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		r.send("a1 b1 a2 c1 b2 a3")
		r.expectFrom(sqs.ReceiveMessageInput{MaxNumberOfMessages: 4}, "a1 a2 a3 b1")
		r.expect("c1")
	})
}

func TestLapsedFIFOHandleIsRefused(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		r.send("a1")
		old := r.expect("a1")[0]
		time.Sleep(30 * time.Second)
		r.wantCode(r.delete(old), "InvalidParameterValue")
		r.wantCode(r.hide(old, 30), "InvalidParameterValue")

		fresh := r.expect("a1")[0]
		if failed := r.deleteBatch(old); len(failed) != 1 || *failed[0].Code != "ReceiptHandleIsInvalid" || !failed[0].SenderFault {
			t.Errorf("a superseded handle gave %+v", failed)
		}
		r.must(r.delete(fresh))
		r.must(r.delete(fresh))
		r.wantDepth(localsqs.Depth{})
	})
}

func TestRepeatedAttemptGetsTheSameHandles(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		attempt := sqs.ReceiveMessageInput{ReceiveRequestAttemptId: new("try-1")}
		r.send("a1 a2")
		first := r.expectFrom(attempt, "a1 a2")
		time.Sleep(20 * time.Second)
		again := r.expectFrom(attempt, "a1 a2")
		if *again[0].ReceiptHandle != *first[0].ReceiptHandle || again[0].Attributes["ApproximateReceiveCount"] != "1" {
			t.Errorf("the repeat was a new delivery: %+v", again[0])
		}
		time.Sleep(20 * time.Second)
		r.wantDepth(localsqs.Depth{InFlight: 2})

		r.must(r.hide(first[1], 60))
		attempt.QueueUrl = r.url
		_, err := r.client.ReceiveMessage(r.t.Context(), &attempt)
		r.wantCode(err, "InvalidParameterValue")
	})
}

func TestAttemptIsForgottenAfterFiveMinutes(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		attempt := sqs.ReceiveMessageInput{ReceiveRequestAttemptId: new("try-1"), VisibilityTimeout: 600}
		r.send("a1")
		r.expectFrom(attempt, "a1")
		time.Sleep(5 * time.Minute)
		r.expectFrom(attempt, "")
	})
}

func TestSequenceNumbersRiseAndOverflowUint64(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		r.send("a1 a2 a3")
		last := ""
		for _, m := range r.expect("a1 a2 a3") {
			number := m.Attributes[string(types.MessageSystemAttributeNameSequenceNumber)]
			if _, err := strconv.ParseUint(number, 10, 64); err == nil || len(number) != 20 || number <= last {
				t.Errorf("sequence number %q follows %q", number, last)
			}
			last = number
		}
	})
}

func TestDeduplicationLastsFiveMinutesWithinItsScope(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{}, func(r *fixture) {
		byGroup := r.another("groups.fifo", map[string]string{"DeduplicationScope": "messageGroup"})
		a := localsqs.Message{Body: "a1", GroupID: "a", DeduplicationID: "same"}
		b := localsqs.Message{Body: "b1", GroupID: "b", DeduplicationID: "same"}
		r.must(byGroup.Send("groups.fifo", a, b, a))
		byGroup.expect("a1 b1")

		r.must(r.Send("q.fifo", a, b))
		r.deleteBatch(r.expect("a1")...)
		time.Sleep(5*time.Minute - time.Second)
		r.must(r.Send("q.fifo", a))
		r.expect("")
		time.Sleep(time.Second)
		r.must(r.Send("q.fifo", a))
		r.expect("a1")
	})
}

func TestDeepLockedGroupStarvesTheRest(t *testing.T) {
	simulate(t, "q.fifo", localsqs.Options{InFlightLimit: 3}, func(r *fixture) {
		r.send("a1 a2 a3 b1")
		head := r.expectFrom(sqs.ReceiveMessageInput{MaxNumberOfMessages: 1}, "a1")
		r.expect("")
		r.deleteBatch(head...)
		r.expect("a2 a3 b1")
	})
}
