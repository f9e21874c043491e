package conformance

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func TestGroupIsWithheldUntilAllInFlightAreDeleted(t *testing.T) {
	onBothServers(t, fifo(), func(q queue) {
		q.send("a1 a2")
		held := q.expect("a1 a2")
		q.send("a3 b1")
		q.expect("b1")
		q.delete(held[0])
		q.expect("")
		q.delete(held[1])
		q.expect("a3")
	})
}

func TestReleasedGroupReturnsInOrder(t *testing.T) {
	onBothServers(t, fifo(), func(q queue) {
		q.send("a1 a2")
		held := q.expect("a1 a2")
		q.send("a3")
		q.must(q.hide(held[1], 0))
		q.must(q.hide(held[0], 0))
		q.expect("a1 a2 a3")
	})
}

func TestRepeatedSendsAreDeduplicated(t *testing.T) {
	onBothServers(t, fifo(), func(q queue) {
		q.send("a1 a1")
		for _, body := range []string{"a2", "a3"} {
			_, err := q.trySend(sqs.SendMessageInput{MessageBody: &body, MessageGroupId: new("a"), MessageDeduplicationId: new("same")})
			q.must(err)
		}
		messages := q.expect("a1 a2")
		q.want(messages[0].Attributes, attributes{"MessageDeduplicationId": fmt.Sprintf("%x", sha256.Sum256([]byte("a1")))})
		q.want(messages[1].Attributes, attributes{"MessageDeduplicationId": "same", "MessageGroupId": "a"})
		if number := messages[1].Attributes["SequenceNumber"]; len(number) != 20 {
			q.Errorf("the sequence number is %q", number)
		}
	})
}

func TestFIFOSendNeedsAGroupAndADeduplicationID(t *testing.T) {
	onBothServers(t, attributes{"FifoQueue": "true"}, func(q queue) {
		_, err := q.trySend(sqs.SendMessageInput{MessageBody: new("a1"), MessageDeduplicationId: new("1")})
		q.wantCode(err, "MissingParameter")
		_, err = q.trySend(sqs.SendMessageInput{MessageBody: new("a1"), MessageGroupId: new("a")})
		q.wantCode(err, "InvalidParameterValue")
	})
}

func TestTenantOfAStandardQueueIsNotLocked(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		q.send("a1")
		q.expect("a1")
		q.send("a2")
		q.expect("a2")
	})
}
