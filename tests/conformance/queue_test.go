package conformance

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func TestQueueIsFoundUntilDeleted(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.another(nil)
		found, err := q.client.GetQueueUrl(q.Context(), &sqs.GetQueueUrlInput{QueueName: &q.name})
		q.must(err)
		listed, err := q.client.ListQueues(q.Context(), &sqs.ListQueuesInput{QueueNamePrefix: &q.name})
		q.must(err)
		if *found.QueueUrl != *q.url || !slices.Equal(listed.QueueUrls, []string{*q.url}) || !strings.HasSuffix(*q.url, "/"+q.name) {
			q.Errorf("made %s, found %s, listed %s", *q.url, *found.QueueUrl, listed.QueueUrls)
		}

		_, err = q.client.DeleteQueue(q.Context(), &sqs.DeleteQueueInput{QueueUrl: q.url})
		q.must(err)
		_, err = q.client.ReceiveMessage(q.Context(), &sqs.ReceiveMessageInput{QueueUrl: q.url})
		q.wantCode(err, "NonExistentQueue")
		if _, ok := errors.AsType[*types.QueueDoesNotExist](err); !ok {
			q.Errorf("%v is not a QueueDoesNotExist", err)
		}
	})
}

func TestCreatingAgainNeedsTheSameAttributes(t *testing.T) {
	onBothServers(t, attributes{"DelaySeconds": "5"}, func(q queue) {
		_, err := q.client.CreateQueue(q.Context(), &sqs.CreateQueueInput{QueueName: &q.name, Attributes: attributes{"DelaySeconds": "5"}})
		q.must(err)
		_, err = q.client.CreateQueue(q.Context(), &sqs.CreateQueueInput{QueueName: &q.name, Attributes: attributes{"DelaySeconds": "6"}})
		q.wantCode(err, "QueueAlreadyExists")
	})
}

func TestAttributesHaveDefaultsAndCanBeSet(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.want(q.attributes(), attributes{
			"VisibilityTimeout": "30", "DelaySeconds": "0", "MaximumMessageSize": "1048576",
			"MessageRetentionPeriod": "345600", "ReceiveMessageWaitTimeSeconds": "0", "FifoQueue": "",
		})
		if arn := q.attributes()["QueueArn"]; !strings.HasPrefix(arn, "arn:aws:sqs:us-east-1:") || !strings.HasSuffix(arn, ":"+q.name) {
			q.Errorf("the ARN is %s", arn)
		}
		q.want(q.another(fifo()).attributes(), fifo())

		changes := attributes{"VisibilityTimeout": "60", "DelaySeconds": "900"}
		_, err := q.client.SetQueueAttributes(q.Context(), &sqs.SetQueueAttributesInput{QueueUrl: q.url, Attributes: changes})
		q.must(err)
		q.want(q.attributes(), changes)
		q.send("a1")
		q.wantDepth(0, 0, 1)
	})
}

func TestPurgeTakesMessagesInEveryState(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.send("a1")
		q.expect("a1")
		q.send("a2 a3")
		_, err := q.trySend(sqs.SendMessageInput{MessageBody: new("later"), DelaySeconds: 900})
		q.must(err)
		q.wantDepth(2, 1, 1)
		_, err = q.client.PurgeQueue(q.Context(), &sqs.PurgeQueueInput{QueueUrl: q.url})
		q.must(err)
		q.wantDepth(0, 0, 0)
	})
}

func TestTagsAreKept(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		_, err := q.client.TagQueue(q.Context(), &sqs.TagQueueInput{QueueUrl: q.url, Tags: attributes{"team": "data", "old": "yes"}})
		q.must(err)
		_, err = q.client.UntagQueue(q.Context(), &sqs.UntagQueueInput{QueueUrl: q.url, TagKeys: []string{"old"}})
		q.must(err)
		out, err := q.client.ListQueueTags(q.Context(), &sqs.ListQueueTagsInput{QueueUrl: q.url})
		q.must(err)
		if !maps.Equal(out.Tags, attributes{"team": "data"}) {
			q.Errorf("the tags are %v", out.Tags)
		}
	})
}

func TestRedriveFollowsTheLastDelivery(t *testing.T) {
	onBothServers(t, nil, func(dead queue) {
		q := dead.another(attributes{"RedrivePolicy": `{"deadLetterTargetArn":"` + dead.attributes()["QueueArn"] + `","maxReceiveCount":2}`})
		q.send("a1")
		var id string
		for range 2 {
			m := q.expect("a1")[0]
			id = *m.MessageId
			q.must(q.hide(m, 0))
		}
		dead.expect("")
		q.expect("")
		q.wantDepth(0, 0, 0)
		if letter := dead.expect("a1")[0]; *letter.MessageId != id {
			q.Errorf("message %s became %s", id, *letter.MessageId)
		}
		sources, err := q.client.ListDeadLetterSourceQueues(q.Context(), &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: dead.url})
		q.must(err)
		if !slices.Equal(sources.QueueUrls, []string{*q.url}) {
			q.Errorf("the sources are %v", sources.QueueUrls)
		}
	})
}
