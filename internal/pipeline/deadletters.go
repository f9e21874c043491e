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
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/toolbox/replay"
	"source-sqs/spec"
)

// openDeadLetters returns nil if there is no dead-letter store.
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

// DeadLetters lists the files of the dead-letter store. The walk logs each file that it cannot read.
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
func (p *Pipeline) warnOfNoDeadLetters(targets []destinations.Target) {
	fix := "add --dlq, with a folder or bucket"
	if slices.ContainsFunc(p.Bindings, func(b spec.Binding) bool { return len(b.Mask) > 0 }) {
		fix += ", though a message that fails before it is masked stays in its queue even then"
	}
	repeats := slices.ContainsFunc(targets, func(t destinations.Target) bool { return !t.Dedupes() })
	warn := func(effect string) {
		p.options.Log.Warnf("There is no dead-letter store, so %s: %s", effect, fix)
	}
	switch hasParts := slices.ContainsFunc(p.Bindings, spec.Binding.HasParts); {
	case hasParts && repeats:
		warn("one rejected part returns the whole message to its queue, and its other parts are written again")
	case hasParts:
		warn("one rejected part returns the whole message to its queue")
	case hasStages(p.Bindings):
		warn("a rejected message stays in its queue, and is tried again")
	}
	if len(targets) > 1 && repeats {
		warn("a document that one sink rejects returns to its queue, and is written again to the other sinks")
	} else if len(targets) > 1 {
		warn("a document that one sink rejects returns to its queue")
	}
}
