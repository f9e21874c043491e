package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/jq"
	"source-sqs/internal/object"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/internal/toolbox/replay"
)

// ErrSinkInArchive refuses a replay that would add to what it reads.
var ErrSinkInArchive = errors.New("the sink is in the archive itself, which would then have everything twice: choose another place")

// A Replay sends an archive to a pipeline's sinks.
type Replay struct {
	*replay.Archived
	pipeline *Pipeline
}

// PlanReplay lists the files that a sink has written. It opens no sink. The filter and transform of after follow each binding's own.
func (p *Pipeline) PlanReplay(ctx context.Context, from destinations.Target, after jq.Source, options replay.Options) (*Replay, error) {
	c, err := p.replayConfig(ctx, after)
	if err != nil {
		return nil, err
	}
	archive, err := p.openArchive(ctx, from)
	if err != nil {
		return nil, err
	}
	return &Replay{replay.NewArchived(archive, c, options), p}, nil
}

func (p *Pipeline) replayConfig(ctx context.Context, after jq.Source) (c replay.Config, err error) {
	targets := destinations.Targets(p.File)
	rules := sinkRules(targets)
	for i, t := range targets {
		rules[i].Edited, rules[i].KeepAttributes = after.Transform != "", editsOnlyBody(after.Transform)
		c.Sinks = append(c.Sinks, replay.Sink{SinkRule: rules[i], Kind: string(t.Kind), Address: t.Address.Name, Named: t.Config.Name != "", KeyedByID: t.KeyedByID})
	}
	c.Bindings = p.Bindings
	c.Runner, err = p.newRunner(ctx, stage.Options{Sinks: rules, After: after})
	return c, err
}

// A Replayer is the replay of an archive or of dead letters.
type Replayer interface {
	Run(ctx context.Context, router capture.Sink) error
	Finish(context.Context)
	WarnOfMasks()
	// Rate is the most documents that each sink is to write in a second, or zero.
	Rate() int
}

// RunReplay opens the sinks, runs a replay and closes them. A dry run opens none.
// It returns how many documents the sinks already had, even after a failure.
func (p *Pipeline) RunReplay(ctx context.Context, r Replayer, dryRun bool) (duplicates int64, _ error) {
	defer r.Finish(ctx)
	defer r.WarnOfMasks()
	if dryRun {
		return 0, r.Run(ctx, nil)
	}
	opened, err := p.openSinks(ctx, destinations.Targets(p.File), sinkOptions{startTimeout: attendedStartTimeout, rate: r.Rate(), attended: true})
	if err != nil {
		return 0, err
	}
	err = r.Run(ctx, opened.router)
	if err = cmp.Or(closeSoon(ctx, opened.router), err); err == nil {
		opened.finish(ctx)
	}
	for _, batcher := range opened.batchers {
		duplicates += batcher.DuplicatesSkipped()
	}
	return duplicates, err
}

func (p *Pipeline) openArchive(ctx context.Context, from destinations.Target) (*replay.Archive, error) {
	if from.IsTable() {
		table, m, err := p.OpenTable(ctx, from)
		if err == nil {
			err = p.checkSinksAreElsewhere(ctx, m)
		}
		if err != nil {
			return nil, err
		}
		return replay.OpenTable(ctx, table, m)
	}
	if from.Kind == object.KindFile {
		return replay.OpenFolder(ctx, from.Address.Path)
	}
	access := from.Config.Access
	account, err := p.loadAccount(ctx, cmp.Or(p.QueuesRegion(), p.sinksRegion(), access.Region, connect.DefaultRegion))
	if err != nil {
		return nil, err
	}
	bucket := access.OpenBucket(account.S3(access), from.Address.Bucket)
	if access.Region == "" {
		bucket.FollowRegion()
	}
	return replay.OpenBucket(ctx, bucket, from.Address.Prefix)
}

func (p *Pipeline) sinksRegion() (region string) {
	for _, sink := range p.AllSinks() {
		region = cmp.Or(region, sink.Region)
	}
	return region
}

// A Mixture is a sink's queue that would get the messages of several queues.
type Mixture struct {
	Sink   string
	Queues []string // the first few, as the archive names them
}

// Mixtures reads the archive if any sink is a queue. It opens no sink.
func (r *Replay) Mixtures(ctx context.Context) (mixtures []Mixture, err error) {
	const named = 10 // as many as suit one line
	var sources [][]string
	for i, t := range destinations.Targets(r.pipeline.File) {
		if t.Kind != "sqs" {
			continue
		}
		if sources == nil {
			if sources, err = r.Sources(ctx); err != nil {
				return nil, err
			}
		}
		queues := sources[i]
		if t.SendsHome() {
			queues = namesakes(queues)
		}
		if len(queues) > 1 {
			mixtures = append(mixtures, Mixture{t.Address.Name, queues[:min(len(queues), named)]})
		}
	}
	return mixtures, nil
}

// namesakes returns the queues that share their name with another, as those of two accounts can.
func namesakes(queueURLs []string) []string {
	counts := map[string]int{}
	for _, url := range queueURLs {
		counts[sqsmodel.QueueName(url)]++
	}
	return slices.DeleteFunc(queueURLs, func(url string) bool { return counts[sqsmodel.QueueName(url)] == 1 })
}
