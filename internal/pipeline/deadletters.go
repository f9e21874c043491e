package pipeline

import (
	"cmp"
	"context"
	"slices"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/jq"
	"source-sqs/internal/logging"
	"source-sqs/internal/toolbox/replay"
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

// PlanLetterReplay lists the dead letters. It opens no sink.
func (p *Pipeline) PlanLetterReplay(ctx context.Context, options replay.LetterOptions) (*replay.Letters, error) {
	p.warnAboutURLs(nil, p.DLQ)
	walk, err := p.DeadLetters(ctx)
	if err != nil {
		return nil, err
	}
	c, err := p.replayConfig(ctx, jq.Source{})
	return replay.NewLetters(walk, c, options), err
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
