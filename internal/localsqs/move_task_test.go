package localsqs_test

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/localsqs"
)

func (r *fixture) arn() *string {
	return new("arn:aws:sqs:us-east-1:000000000000:" + path.Base(*r.url))
}

// source makes a queue whose dead-letter queue is r, and lets the given words fail in it.
func (r *fixture) source(name, words string) *fixture {
	r.t.Helper()
	source := r.another(name, map[string]string{"RedrivePolicy": `{"deadLetterTargetArn":"` + *r.arn() + `","maxReceiveCount":1}`})
	source.send(words)
	source.fail(words)
	return source
}

// fail spends the only delivery of each word, so that it moves to the dead-letter queue.
func (r *fixture) fail(words string) {
	r.t.Helper()
	for _, m := range r.expect(words) {
		r.must(r.hide(m, 0))
	}
	r.expect("")
}

func (r *fixture) tryMove(input sqs.StartMessageMoveTaskInput) (*sqs.StartMessageMoveTaskOutput, error) {
	input.SourceArn = r.arn()
	return r.client.StartMessageMoveTask(r.t.Context(), &input)
}

func (r *fixture) startMove(input sqs.StartMessageMoveTaskInput) (handle *string) {
	r.t.Helper()
	out, err := r.tryMove(input)
	r.must(err)
	return out.TaskHandle
}

func atRate(perSecond int32) sqs.StartMessageMoveTaskInput {
	return sqs.StartMessageMoveTaskInput{MaxNumberOfMessagesPerSecond: &perSecond}
}

func (r *fixture) moveTasks(maxResults *int32) []types.ListMessageMoveTasksResultEntry {
	r.t.Helper()
	out, err := r.client.ListMessageMoveTasks(r.t.Context(), &sqs.ListMessageMoveTasksInput{SourceArn: r.arn(), MaxResults: maxResults})
	r.must(err)
	return out.Results
}

// wantTask checks the newest task, given as its status, progress and any failure reason.
func (r *fixture) wantTask(want string) {
	r.t.Helper()
	task := r.moveTasks(nil)[0]
	got := fmt.Sprintf("%s %d/%d %s", *task.Status, task.ApproximateNumberOfMessagesMoved, *task.ApproximateNumberOfMessagesToMove, aws.ToString(task.FailureReason))
	if strings.TrimSpace(got) != want {
		r.t.Fatalf("the task is %q, want %q", got, want)
	}
}

// elapse advances the virtual clock, and lets the tasks do what is due.
func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestMoveReturnsEachMessageToItsSourceAsNew(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		orders, payments := dead.source("orders", "a1 a2"), dead.source("payments", "b1")
		before := dead.expect("a1 a2 b1")[2]
		elapse(time.Minute)

		dead.startMove(sqs.StartMessageMoveTaskInput{})
		after := payments.expectFrom(sqs.ReceiveMessageInput{WaitTimeSeconds: 20}, "b1")[0]
		dead.wantTask("COMPLETED 3/3")
		dead.wantDepth(localsqs.Depth{})
		orders.expect("a1 a2")
		if *after.MessageId == *before.MessageId || after.Attributes["SentTimestamp"] <= before.Attributes["SentTimestamp"] ||
			after.Attributes["ApproximateReceiveCount"] != "1" || after.Attributes["DeadLetterQueueSourceArn"] != "" {
			dead.t.Errorf("message %s %v became %s %v", *before.MessageId, before.Attributes, *after.MessageId, after.Attributes)
		}
	})
}

func TestMoveToADestinationKeepsAttributesButNotTheDelay(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		source, other := dead.source("orders", ""), dead.another("other", nil)
		dead.must(dead.Send(*source.url, localsqs.Message{
			Body: "a1", Delay: time.Minute, Attributes: map[string]localsqs.Attribute{"kind": {DataType: "String", StringValue: "order"}},
		}))
		elapse(time.Minute)
		source.fail("a1")

		dead.startMove(sqs.StartMessageMoveTaskInput{DestinationArn: other.arn()})
		elapse(time.Second)
		source.wantDepth(localsqs.Depth{})
		moved := other.expectFrom(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"All"}}, "a1")[0]
		if aws.ToString(moved.MessageAttributes["kind"].StringValue) != "order" {
			dead.t.Errorf("the attributes are %v", moved.MessageAttributes)
		}
	})
}

func TestMoveKeepsFIFOOrderAndSkipsALockedGroup(t *testing.T) {
	simulate(t, "dead.fifo", localsqs.Options{}, func(dead *fixture) {
		source := dead.source("orders.fifo", "a1 a2 b1 b2 b3")
		dead.expectFrom(sqs.ReceiveMessageInput{MaxNumberOfMessages: 1}, "a1")
		dead.startMove(sqs.StartMessageMoveTaskInput{})
		elapse(time.Second)
		dead.wantTask("COMPLETED 3/4")
		source.expect("b1 b2 b3")
		dead.wantDepth(localsqs.Depth{Visible: 1, InFlight: 1})
	})
}

func TestMoveKeepsToItsRateUntilCancelled(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		source := dead.source("orders", "a1 a2 a3 a4 a5 a6")
		cancel := &sqs.CancelMessageMoveTaskInput{TaskHandle: dead.startMove(atRate(2))}
		elapse(2 * time.Second)
		dead.wantTask("RUNNING 4/6")

		cancelled, err := dead.client.CancelMessageMoveTask(dead.t.Context(), cancel)
		dead.must(err)
		if n := cancelled.ApproximateNumberOfMessagesMoved; n != 4 {
			dead.t.Errorf("cancelled after %d messages, want 4", n)
		}
		elapse(time.Minute)
		dead.wantTask("CANCELLED 4/6")
		source.expect("a1 a2 a3 a4")
		dead.expect("a5 a6")

		_, err = dead.client.CancelMessageMoveTask(dead.t.Context(), cancel)
		if _, ok := errors.AsType[*types.ResourceNotFoundException](err); !ok {
			dead.t.Errorf("cancelling again gave %v", err)
		}
	})
}

func TestMoveLeavesAMessageThatFailsAgain(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		source := dead.source("orders", "a1 a2")
		dead.startMove(atRate(1))
		elapse(time.Second)
		source.fail("a1")
		elapse(time.Minute)
		dead.wantTask("COMPLETED 2/2")
		dead.expect("a1")
	})
}

func TestFailedMoveLosesNoMessage(t *testing.T) {
	for reason, prepare := range map[string]func(*fixture, *sqs.StartMessageMoveTaskInput){
		"CouldNotDetermineMessageSource": func(dead *fixture, _ *sqs.StartMessageMoveTaskInput) {
			dead.send("a1")
		},
		"AWS.SimpleQueueService.NonExistentQueue": func(dead *fixture, _ *sqs.StartMessageMoveTaskInput) {
			_, err := dead.client.DeleteQueue(dead.t.Context(), &sqs.DeleteQueueInput{QueueUrl: dead.source("deleted", "a1").url})
			dead.must(err)
		},
		"InvalidParameterValue": func(dead *fixture, input *sqs.StartMessageMoveTaskInput) {
			dead.send(strings.Repeat("a", 1025))
			input.DestinationArn = dead.another("small", map[string]string{"MaximumMessageSize": "1024"}).arn()
		},
	} {
		simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
			dead.source("orders", "")
			var input sqs.StartMessageMoveTaskInput
			prepare(dead, &input)
			dead.startMove(input)
			elapse(time.Second)
			dead.wantTask("FAILED 0/1 " + reason)
			dead.wantDepth(localsqs.Depth{Visible: 1})
		})
	}
}

func TestInvalidMovesAreRefused(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		source := dead.source("orders", "a1")
		refused := func(from *fixture, input sqs.StartMessageMoveTaskInput, code string) {
			dead.t.Helper()
			_, err := from.tryMove(input)
			from.wantCode(err, code)
		}
		refused(source, atRate(1), "InvalidParameterValue")
		refused(dead, atRate(0), "InvalidParameterValue")
		refused(dead, atRate(501), "InvalidParameterValue")
		refused(dead, sqs.StartMessageMoveTaskInput{DestinationArn: dead.arn()}, "InvalidParameterValue")
		refused(dead, sqs.StartMessageMoveTaskInput{DestinationArn: dead.another("other.fifo", nil).arn()}, "InvalidParameterValue")
		refused(dead, sqs.StartMessageMoveTaskInput{DestinationArn: new(*dead.arn() + "-missing")}, "ResourceNotFoundException")
		if tasks := dead.moveTasks(nil); len(tasks) != 0 {
			dead.t.Errorf("%d tasks were started", len(tasks))
		}
		dead.startMove(atRate(500))
		refused(dead, atRate(500), "InvalidParameterValue")
	})
}

func TestTheLastTenTasksAreListedNewestFirst(t *testing.T) {
	simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
		source := dead.source("orders", "")
		for rate := range int32(11) {
			dead.startMove(atRate(rate + 1))
			elapse(time.Second)
		}
		dead.send("a1")
		handle := dead.startMove(sqs.StartMessageMoveTaskInput{DestinationArn: source.arn()})

		want := []types.ListMessageMoveTasksResultEntry{{
			TaskHandle: handle, Status: new("RUNNING"), SourceArn: dead.arn(), DestinationArn: source.arn(),
			ApproximateNumberOfMessagesToMove: new(int64(1)), StartedTimestamp: time.Now().UnixMilli(),
		}}
		if got := dead.moveTasks(nil); !reflect.DeepEqual(got, want) {
			dead.t.Errorf("by default the list is %+v, want %+v", got, want)
		}
		var rates []int32
		for _, task := range dead.moveTasks(new(int32(10)))[1:] {
			rates = append(rates, *task.MaxNumberOfMessagesPerSecond)
			if task.TaskHandle != nil || task.DestinationArn != nil {
				dead.t.Errorf("a finished task with no destination is listed as %+v", task)
			}
		}
		if !slices.Equal(rates, []int32{11, 10, 9, 8, 7, 6, 5, 4, 3}) {
			dead.t.Errorf("the earlier tasks have the rates %v", rates)
		}
	})
}

func TestMoveEndsWithItsQueueOrTheServer(t *testing.T) {
	for _, stop := range []func(*fixture){
		(*fixture).Close,
		func(dead *fixture) {
			_, err := dead.client.DeleteQueue(dead.t.Context(), &sqs.DeleteQueueInput{QueueUrl: dead.url})
			dead.must(err)
		},
	} {
		simulate(t, "dead", localsqs.Options{}, func(dead *fixture) {
			source := dead.source("orders", "a1 a2")
			dead.startMove(atRate(1))
			elapse(time.Second)
			stop(dead)
			elapse(time.Minute)
			source.wantDepth(localsqs.Depth{Visible: 1})
		})
	}
}
