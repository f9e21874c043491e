package pipeline

import (
	"cmp"
	"context"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/toolbox/replay"
)

// A Replay sends an archive to a pipeline's sinks.
type Replay struct {
	*replay.Replay
	Archive *replay.Archive

	pipeline *Pipeline
	targets  []destinations.Target
}

// PlanReplay lists the files that a sink has written. It opens no sink.
func (p *Pipeline) PlanReplay(ctx context.Context, from destinations.Target, options replay.Options) (_ *Replay, err error) {
	r := &Replay{pipeline: p, targets: destinations.Targets(p.File)}
	branches, err := newBranches(r.targets)
	if err != nil {
		return nil, err
	}
	bindings, err := p.compileBindings(ctx)
	if err != nil {
		return nil, err
	}
	if r.Archive, err = p.openArchive(ctx, from); err != nil {
		return nil, err
	}
	r.Replay, err = replay.New(r.Archive, branches, bindings, options)
	return r, err
}

func (p *Pipeline) openArchive(ctx context.Context, from destinations.Target) (*replay.Archive, error) {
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
	for i, t := range r.targets {
		if t.Kind != "sqs" {
			continue
		}
		queues, err := r.SourcesOf(ctx, i)
		if err != nil {
			return nil, err
		}
		if len(queues) > 1 {
			mixtures = append(mixtures, Mixture{t.Address.Name, queues})
		}
	}
	return mixtures, nil
}

// DryRun counts what would be replayed. It opens no sink.
func (r *Replay) DryRun(ctx context.Context) error { return r.Run(ctx, nil) }

// Send opens the sinks, replays the archive and closes them.
func (r *Replay) Send(ctx context.Context) error {
	opened, err := r.pipeline.openSinks(ctx, r.targets, sinkOptions{startTimeout: attendedStartTimeout, attended: true})
	if err != nil {
		return err
	}
	router := r.pipeline.newFanout(opened.branches, nil, 0)
	defer r.CountLate()
	err = r.Run(ctx, router)
	return cmp.Or(closeSoon(ctx, router), err)
}
