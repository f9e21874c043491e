package queueadmin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// Create makes the planned queue, and returns it without its attributes. As in SQS,
// it is no error if the queue is there already with the same settings.
func (p Plan) Create(ctx context.Context, client *sqs.Client) (q sqsapi.Queue, existed bool, err error) {
	attributes, err := p.resolveAttributes(ctx, client)
	if err != nil {
		return sqsapi.Queue{}, false, err
	}
	// CreateQueue's answer does not say whether it made anything.
	existing, err := sqsapi.Resolve(ctx, client, p.name)
	if err != nil && !awserr.Permanent(err) {
		return sqsapi.Queue{}, false, err
	}
	out, err := retry.Call(ctx, func(ctx context.Context) (*sqs.CreateQueueOutput, error) {
		return client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &p.name, Attributes: attributes})
	})
	switch code := awserr.Code(err); {
	case err == nil:
		return sqsapi.Queue{URL: aws.ToString(out.QueueUrl)}, existing != "", nil
	case code == "QueueNameExists", code == "QueueAlreadyExists":
		err = fmt.Errorf("the queue %s exists already with other settings%s: change them with queue set, or choose another name",
			p.name, differences(ctx, client, existing, attributes))
	case code == "QueueDeletedRecently":
		err = fmt.Errorf("a queue named %s was just deleted, and SQS keeps its name for a minute: wait, and try again", p.name)
	default:
		err = awserr.Explain("CreateQueue", p.name, err)
	}
	return sqsapi.Queue{}, false, err
}

// resolveAttributes adds the redrive policy, for which the dead-letter queue must be looked up.
func (p Plan) resolveAttributes(ctx context.Context, client *sqs.Client) (attributes map[string]string, err error) {
	if attributes = maps.Clone(p.attributes); p.deadLetterQueue != "" {
		if attributes["RedrivePolicy"], err = p.redrivePolicy(ctx, client); err != nil {
			return nil, fmt.Errorf("the dead-letter queue: %w", err)
		}
	}
	return attributes, nil
}

func (p Plan) redrivePolicy(ctx context.Context, client *sqs.Client) (string, error) {
	url, err := sqsapi.Resolve(ctx, client, p.deadLetterQueue)
	if err != nil {
		return "", err
	}
	target, err := sqsapi.Inspect(ctx, client, url)
	if err != nil {
		return "", err
	}
	if target.FIFO() != sqsmodel.IsFIFO(p.name) {
		return "", fmt.Errorf("%s is a %s queue and %s is not: choose one of the same kind", target.Name(), target.Kind(), p.name)
	}
	policy, err := json.Marshal(sqsapi.Redrive{Target: target.Attributes["QueueArn"], MaxReceives: json.Number(strconv.Itoa(p.maxReceives))})
	return string(policy), err
}

// differences says, in brackets, how a queue differs from what was wanted. It is empty if that cannot be learned.
func differences(ctx context.Context, client *sqs.Client, url string, wanted map[string]string) string {
	if url == "" {
		return ""
	}
	q, err := sqsapi.Inspect(ctx, client, url)
	var found []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if has := q.Attributes[name]; has != wanted[name] {
			found = append(found, fmt.Sprintf("%s is %#q, not %#q", name, has, wanted[name]))
		}
	}
	if err != nil || len(found) == 0 {
		return ""
	}
	return " (" + strings.Join(found, "; ") + ")"
}
