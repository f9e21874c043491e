package sqsapi

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Queue is a queue as SQS described it at one moment.
type Queue struct {
	URL        string
	Attributes map[string]string // nil if they could not be read
	ReadAt     time.Time         // by the server's clock, up to a second early; by ours if the server does not say
}

// Inspect is [ReadQueue], with retries.
func Inspect(ctx context.Context, client *sqs.Client, url string) (Queue, error) {
	q, err := retry.Call(ctx, func(ctx context.Context) (Queue, error) { return ReadQueue(ctx, client, url) })
	if err != nil {
		return Queue{URL: url}, awserr.Explain("GetQueueAttributes", url, err)
	}
	return q, nil
}

// ReadQueue makes one attempt to read all of a queue's attributes. Its error is the SDK's.
func ReadQueue(ctx context.Context, client *sqs.Client, url string) (Queue, error) {
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return Queue{URL: url}, err
	}
	readAt, known := awsmiddleware.GetServerTime(out.ResultMetadata)
	if !known {
		readAt = time.Now()
	}
	return Queue{URL: url, Attributes: out.Attributes, ReadAt: readAt}, nil
}

// Name returns the queue's name, with its .fifo suffix.
func (q Queue) Name() string { return sqsmodel.QueueName(q.URL) }

// FIFO reports whether the queue keeps order.
func (q Queue) FIFO() bool { return sqsmodel.IsFIFO(q.URL) }

// Kind is "standard" or "FIFO".
func (q Queue) Kind() string {
	if q.FIFO() {
		return "FIFO"
	}
	return "standard"
}

// A Depth counts a queue's messages by state. SQS's counts can lag by a minute.
type Depth struct {
	Backlog  int `json:"backlog"`
	InFlight int `json:"inFlight"`
	Delayed  int `json:"delayed"`
}

// Total counts the messages in every state.
func (d Depth) Total() int { return d.Backlog + d.InFlight + d.Delayed }

// Depth returns the queue's counts, or nil if its attributes could not be read.
func (q Queue) Depth() *Depth {
	if q.Attributes == nil {
		return nil
	}
	count := func(suffix string) int {
		n, _ := strconv.Atoi(q.Attributes["ApproximateNumberOfMessages"+suffix]) // some servers omit a count
		return n
	}
	return &Depth{Backlog: count(""), InFlight: count("NotVisible"), Delayed: count("Delayed")}
}

// A Redrive is a queue's redrive policy.
type Redrive struct {
	Target      string      `json:"deadLetterTargetArn"`
	MaxReceives json.Number `json:"maxReceiveCount"` // which servers give as a number or as a string
}

// Redrive returns the queue's redrive policy, or nil if it has none that can be read.
func (q Queue) Redrive() *Redrive { return ParseRedrive(q.Attributes["RedrivePolicy"]) }

// ParseRedrive returns nil for a policy that cannot be read.
func ParseRedrive(policy string) *Redrive {
	var r Redrive
	if json.Unmarshal([]byte(policy), &r) != nil || r.Target == "" || r.Deliveries() == 0 {
		return nil
	}
	return &r
}

// Deliveries is MaxReceives as a number, or 0 if it is not a whole one.
func (r Redrive) Deliveries() int64 {
	n, _ := r.MaxReceives.Int64()
	return n
}

func (r Redrive) String() string {
	deliveries := " deliveries"
	if r.MaxReceives == "1" {
		deliveries = " delivery"
	}
	return "after " + r.MaxReceives.String() + deliveries + ", a message moves to " + r.Target
}
