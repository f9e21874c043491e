package triage

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

// concurrentReleases frees 100,000 messages in about 160 round trips.
const concurrentReleases = 64

// release makes every message visible again. A denied permission is not an error, since the messages return by themselves.
func (s *scanner) release(ctx context.Context) error {
	var hidden atomic.Int64
	releases, ctx := errgroup.WithContext(ctx)
	releases.SetLimit(concurrentReleases)
	for _, handles := range s.handles {
		releases.Go(func() error {
			left, err := s.releaseBatch(ctx, handles)
			hidden.Add(int64(left))
			return err
		})
	}
	err := releases.Wait()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%d of the messages could not be released, and return by themselves within %v: %w",
		hidden.Load(), s.hiddenFor(), awserr.Explain("ChangeMessageVisibility", s.QueueURL, err))
	if awserr.Denied(err) {
		s.Log.Warn(err.Error())
		return nil
	}
	return err
}

// releaseBatch repeats the entries that SQS throttled, or failed through its own fault. Those that it
// refuses are no longer ours to release: they were purged, or have returned already.
func (s *scanner) releaseBatch(ctx context.Context, handles []string) (left int, err error) {
	entries := releaseEntries(handles...)
	_, err = retry.Call(ctx, func(ctx context.Context) (struct{}, error) {
		out, err := s.client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &s.QueueURL, Entries: entries})
		if err != nil {
			return struct{}{}, err
		}
		settled := map[string]bool{}
		for _, done := range out.Successful {
			settled[aws.ToString(done.Id)] = true
		}
		for _, failed := range out.Failed {
			settled[aws.ToString(failed.Id)] = failed.SenderFault && !awserr.Throttled(&smithy.GenericAPIError{Code: aws.ToString(failed.Code)})
		}
		entries = slices.DeleteFunc(entries, func(e types.ChangeMessageVisibilityBatchRequestEntry) bool { return settled[*e.Id] })
		if len(entries) > 0 {
			err = fmt.Errorf("SQS left %d of a batch undone", len(entries))
		}
		return struct{}{}, err
	})
	return len(entries), err
}

// releaseDenied tries the permission with a handle that names no message.
func (s *scanner) releaseDenied(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	_, err := s.client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{
		QueueUrl: &s.QueueURL, Entries: releaseEntries("permission-check"),
	})
	return awserr.Denied(err)
}

func releaseEntries(handles ...string) []types.ChangeMessageVisibilityBatchRequestEntry {
	entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(handles))
	for i, handle := range handles {
		entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: &handle, VisibilityTimeout: 0}
	}
	return entries
}

func (s *scanner) hiddenFor() time.Duration {
	return max(0, time.Until(s.returnAt)).Round(time.Second)
}
