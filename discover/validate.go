package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

const (
	// concurrency checks 500 queues, at three calls each, in 24 round trips.
	concurrency = 64
	// maxDetailed is how many failures are shown with a cause and a hint, within the 2,048 bytes that Flow shows.
	maxDetailed = 4
)

// A checkResult is the result of checking one binding.
type checkResult struct {
	queue    string
	warnings []string
	err      error

	visibilityDenied bool
}

// Validate checks that each binding's queue is in the client's region, is bound once, and may be
// inspected and deleted from. It receives nothing, so it cannot check sqs:ReceiveMessage. The error
// is one line that names every failing queue; warnings are of settings that could cost messages,
// and of a denied sqs:ChangeMessageVisibility, which a capture can run without.
func Validate(ctx context.Context, client *sqs.Client, bindings []spec.Binding) (warnings []string, err error) {
	checkResults := make([]checkResult, len(bindings))
	group, checking := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	bound := map[sqsmodel.Queue]int{}
	for i, binding := range bindings {
		q, err := sqsmodel.ParseURL(binding.QueueURL)
		if err != nil {
			checkResults[i] = checkResult{queue: fmt.Sprint("binding ", i+1), err: fmt.Errorf("the queueUrl of binding %d %w", i+1, err)}
			continue
		}
		v := &checkResults[i]
		v.queue = q.Name
		// One queue has several URLs.
		identity := sqsmodel.Queue{Name: q.Name, Account: q.Account, Region: cmp.Or(q.Region, client.Options().Region)}
		if first, repeated := bound[identity]; repeated {
			v.err = fmt.Errorf("queue %s is in bindings %d and %d, which would split its messages between them: remove one", q.URL, first+1, i+1)
			continue
		}
		bound[identity] = i
		group.Go(func() error {
			redrive, err := checkQueue(checking, client, q)
			if outage, ok := errors.AsType[outageError](err); ok {
				return outage // every other queue would retry for as long and fail in the same way
			}
			v.warnings, v.err = risks(binding, q, redrive), err
			v.visibilityDenied = err == nil && visibilityDenied(checking, client, q)
			return nil
		})
	}
	outage := group.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("checking the queues: %w", context.Cause(ctx))
	}
	var failures failuresError
	if outage != nil {
		failures = append(failures, checkResult{err: outage})
	}
	var denied []string
	for _, v := range checkResults {
		if v.visibilityDenied {
			denied = append(denied, v.queue)
		}
		warnings = append(warnings, v.warnings...)
		if v.err != nil {
			failures = append(failures, v)
		}
	}
	if len(denied) > 0 {
		warnings = append(warnings, visibilityWarning(denied))
	}
	if len(failures) > 0 {
		return warnings, failures
	}
	return warnings, nil
}

// An outageError is a transient error that continued past the retry limit. It is not specific to one queue.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// A failuresError explains the first few failures, and names the queues of the rest.
type failuresError []checkResult

func (failures failuresError) Error() string {
	var parts, others []string
	for i, v := range failures {
		if i < maxDetailed {
			parts = append(parts, v.err.Error())
		} else {
			others = append(others, v.queue)
		}
	}
	if len(others) > 0 {
		parts = append(parts, fmt.Sprintf("%d more failed: %s", len(others), strings.Join(others, ", ")))
	}
	return strings.Join(parts, " | ")
}

func (failures failuresError) Unwrap() []error {
	errs := make([]error, len(failures))
	for i, v := range failures {
		errs[i] = v.err
	}
	return errs
}
