package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// validateRedrivePolicies checks the queues to which SQS moves the messages that keep failing. A capture does not need those.
func (p *Pipeline) validateRedrivePolicies(ctx context.Context, client *sqs.Client, v *Validation) {
	warnings, failures := make([]string, len(v.Bindings)), make([]error, len(v.Bindings))
	var lookups errgroup.Group
	lookups.SetLimit(concurrentLookups)
	for i, b := range v.Bindings {
		lookups.Go(func() error {
			warnings[i], failures[i] = checkRedrivePolicy(ctx, client, b.QueueURL)
			return nil
		})
	}
	_ = lookups.Wait() // the errors are in failures
	v.Warnings = append(v.Warnings, p.warn("", slices.DeleteFunc(warnings, func(w string) bool { return w == "" }))...)
	v.addFailures(failures...)
}

// checkRedrivePolicy reports nothing of a queue that it cannot read, since a capture's policy need not allow that for a dead-letter queue.
func checkRedrivePolicy(ctx context.Context, client *sqs.Client, url string) (warning string, _ error) {
	source, _ := sqsapi.Inspect(ctx, client, url) // checkQueues reports the error
	redrive := source.Redrive()
	if redrive == nil {
		return "", nil
	}
	// SQS requires the source's account and region, so the URL needs no lookup, and no permission for one.
	name := sqsmodel.QueueName(redrive.Target)
	target, err := sqsapi.Inspect(ctx, client, strings.TrimSuffix(strings.TrimRight(url, "/"), source.Name())+name)
	if isDeleted(err) {
		return "", fmt.Errorf("queue %s has the dead-letter queue %s, which does not exist, so messages that keep failing stay until they expire: "+
			"create it again, or choose another with source-sqs queue set %[1]s --dead-letter-queue QUEUE", url, name)
	}
	if kept, needed := retention(target), retention(source); kept > 0 && kept < needed {
		return fmt.Sprintf("queue %s keeps messages for %d seconds and its dead-letter queue %s for only %d, so a message can expire sooner for being moved there: "+
			"run source-sqs queue set %s --retention 14d", url, needed, name, kept, target.URL), nil
	}
	return "", nil
}

// isDeleted tells a missing queue from one that SQS will not speak of. Both have the same code, and only the text differs.
func isDeleted(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && awserr.NoQueue(err) && !strings.Contains(answer.ErrorMessage(), "do not have access")
}

// retention is in seconds, or 0 if it is not known.
func retention(q sqsapi.Queue) int {
	seconds, _ := strconv.Atoi(q.Attributes["MessageRetentionPeriod"])
	return seconds
}
