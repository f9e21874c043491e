package triage

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// release makes every message visible again. A denied permission is not an error, since the messages return by themselves.
func (s *scanner) release(ctx context.Context) error {
	var hidden atomic.Int64
	releases, ctx := errgroup.WithContext(ctx)
	releases.SetLimit(s.limits.OtherCalls + s.limits.Deletes) // a scan deletes nothing
	for _, entries := range s.handles {
		releases.Go(func() error {
			left, err := s.releaseBatch(ctx, entries)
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
func (s *scanner) releaseBatch(ctx context.Context, entries []sqswire.Entry) (left int, err error) {
	_, err = retry.Call(ctx, func(ctx context.Context) (struct{}, error) {
		outcomes, err := s.wire.ChangeVisibility(ctx, s.QueueURL, entries)
		if err != nil {
			return struct{}{}, err
		}
		var undone []sqswire.Entry
		for i, entry := range entries {
			if !outcomes[i].Done && !outcomes[i].Refused {
				undone = append(undone, entry)
			}
		}
		if entries = undone; len(entries) > 0 {
			err = fmt.Errorf("SQS left %d of a batch undone", len(entries))
		}
		return struct{}{}, err
	})
	return len(entries), err
}

// releaseDenied tries the permission with a handle that names no message.
func (s *scanner) releaseDenied(ctx context.Context) bool {
	_, err := s.wire.ChangeVisibility(ctx, s.QueueURL, []sqswire.Entry{{Handle: "permission-check"}})
	return awserr.Denied(err)
}

func (s *scanner) hiddenFor() time.Duration {
	return max(0, time.Until(s.returnAt)).Round(time.Second)
}
