package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/deadletter/replay"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// openDeadLetters returns nil if there is no dead-letter queue.
func (p *Pipeline) openDeadLetters(ctx context.Context, d config.DLQ) (*deadletter.Writer, error) {
	if d == (config.DLQ{}) {
		return nil, nil
	}
	account, err := p.deadLetterAccount(ctx, d)
	if err != nil {
		return nil, err
	}
	return deadletter.NewWriter(account, d, p.Pipeline)
}

// deadLetterAccount loads AWS credentials only if the dead letters are in a bucket.
func (p *Pipeline) deadLetterAccount(ctx context.Context, d config.DLQ) (connect.Account, error) {
	if d.Address().Bucket == "" {
		return connect.Account{}, nil
	}
	return p.loadAccount(ctx, cmp.Or(d.Region, connect.DefaultRegion))
}

// DeadLetters lists the files of the dead-letter queue. The walk logs each file that it cannot read.
func (p *Pipeline) DeadLetters(ctx context.Context) (*deadletter.Walk, error) {
	account, err := p.deadLetterAccount(ctx, p.DLQ)
	if err != nil {
		return nil, err
	}
	reader, err := deadletter.NewReader(account, p.DLQ)
	if err != nil {
		return nil, err
	}
	return reader.Walk(ctx, func(err error) { p.options.Log.Error(logging.Printable(err.Error())) })
}

// A LetterReplay is the outcome of [Pipeline.ReplayLetters].
type LetterReplay struct {
	Totals replay.Totals
	Walk   *deadletter.Walk
}

// ReplayLetters writes the dead letters to the sinks, and with remove deletes each file that was fully stored.
// The result is nil if the replay did not start. Otherwise it shows the progress, even with an error.
func (p *Pipeline) ReplayLetters(ctx context.Context, targets []destinations.Target, remove bool) (*LetterReplay, error) {
	p.warnAboutURLs(nil, p.DLQ)
	walk, err := p.DeadLetters(ctx)
	if err != nil {
		return nil, err
	}
	opened, err := p.openSinks(ctx, targets, sinkOptions{startTimeout: attendedStartTimeout, attended: true})
	if err != nil {
		return nil, err
	}
	all := p.newFanout(opened.branches, nil, 0)
	bindings, err := p.compileBindings(ctx)
	if err != nil {
		return nil, errors.Join(err, all.Close(ctx))
	}
	sinks := make([]replay.Sink, len(targets))
	for i, t := range targets {
		sinks[i] = replay.Sink{Branch: opened.branches[i], Kind: string(t.Kind), Named: t.Config.Name != "", IsIndex: t.KeyedByID}
	}
	totals, err := replay.New(all, sinks, bindings...).All(ctx, walk, remove)
	return &LetterReplay{totals, walk}, cmp.Or(closeSoon(ctx, all), err)
}

// warnOfNoDeadLetters says what a rejection will cost a pipeline that has stages or several sinks.
func (p *Pipeline) warnOfNoDeadLetters(sinks int) {
	warn := func(effect string) {
		p.options.Log.Warnf("There is no dead-letter queue, so %s: add --dlq, with a folder or bucket", effect)
	}
	switch {
	case slices.ContainsFunc(p.Bindings, spec.Binding.HasParts):
		warn("one rejected part returns the whole message to its queue, and its other parts are written again")
	case hasStages(p.Bindings):
		warn("a rejected message stays in its queue, and is tried again")
	}
	if sinks > 1 {
		warn("a document that one sink rejects returns to its queue, and is written again to the other sinks")
	}
}
