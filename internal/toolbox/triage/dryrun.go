package triage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
)

// A DryRun is what a redrive would do with the messages that a scan can see.
type DryRun struct {
	Totals  RedriveTotals
	Scan    ScanResult
	Failure error // why the first of the failed messages would fail

	Changes *FieldChanges // in the messages that would be moved; nil without a transform
}

// DryRun counts the messages that would be moved, up to limit if that is not zero. It moves none.
func (c Chooser) DryRun(ctx context.Context, client *sqs.Client, limit int, options ScanOptions) (run DryRun, err error) {
	var blocked sqsmodel.BlockedGroups
	if c.Transforms {
		run.Changes = newFieldChanges()
	}
	scanning, stop := context.WithCancel(ctx)
	defer stop()
	run.Scan, err = Scan(scanning, client, Visitor{Message: func(received *sqswire.Delivery) error {
		m := &received.Message
		var group sqsmodel.Group
		if sqsmodel.IsFIFO(options.QueueURL) {
			group.ID = m.GroupID
		}
		if limit > 0 && run.Totals.Moved == int64(limit) {
			stop()
			return nil
		}
		var changes *FieldChanges
		if c.Transforms {
			changes = newFieldChanges()
		}
		switch chosen, err := c.choose(ctx, m, changes); {
		case ctx.Err() != nil:
		case err != nil:
			run.Totals.Failed++
			run.Failure = cmp.Or(run.Failure, fmt.Errorf("message %s: %w", m.ID, err))
			blocked.Add(group)
		case !chosen:
			run.Totals.Skipped++
			blocked.Add(group)
		case blocked.Has(group):
			run.Totals.Skipped++
			run.Totals.HeldBack++
		default:
			run.Totals.Moved++
			run.Changes.add(changes)
		}
		return nil
	}}, options)
	if run.Scan.StopReason == Interrupted && ctx.Err() == nil {
		run.Scan.StopReason = Enough
	}
	run.Scan.Visited = int(run.Totals.Moved + run.Totals.Skipped + run.Totals.Failed)
	return run, err
}
