package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/tests/simulation/check"
)

// stopTimeout is how long to wait for a process to stop. The checker allows less.
const stopTimeout = 15 * time.Second

// A process is the real engine and sink layer, between a simulated network and simulated stores.
type process struct {
	*world
	number int
	machinePlan
	mistyped bool // it started before the mistyped filters were corrected
	cancel   context.CancelFunc
	exited   chan struct{}
}

// operate keeps a process running on a machine, as a supervisor would. In the fault period it also ends them.
func (w *world) operate(machine machinePlan, d random) {
	for {
		var options capture.Options
		var doom <-chan time.Time
		if left := w.faultPeriod - w.now(); left > 0 && machine.lifetime > 0 {
			lifetime := d.upTo(pick(d, machine.lifetime, machine.lifetime, machine.lifetime, time.Second))
			if !w.flow {
				options.Drain, options.MaxMessages = d.chance(0.1), pick(d, 0, 0, 0, 0, 0, 0, 0, 0, 3, 25)
			}
			if lifetime < left || options.Drain || options.MaxMessages > 0 {
				doom = time.After(min(lifetime, left))
			}
		}
		p := w.launch(machine, options)
		select {
		case <-p.exited:
		case <-doom:
			pick(d, p.crash, p.stop)()
		case <-w.over:
			p.stop()
			return
		}
		time.Sleep(d.upTo(pick(d, 100*time.Millisecond, 5*time.Second)))
	}
}

func (w *world) launch(machine machinePlan, options capture.Options) *process {
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{world: w, machinePlan: machine, cancel: cancel, exited: make(chan struct{})}
	w.mu.Lock()
	p.number = len(w.history.Processes)
	p.mistyped = w.now() < w.faultPeriod && slices.ContainsFunc(w.queues, func(q queuePlan) bool { return q.mistyped })
	w.history.Processes = append(w.history.Processes, check.Process{Started: w.now(), Finite: options.Drain || options.MaxMessages > 0, Mistyped: p.mistyped})
	for _, o := range machine.outages {
		if o.action != check.Delete { // only one that stops extensions can explain an expiry
			w.history.Outages = append(w.history.Outages, check.Outage{Span: o.Span, Process: p.number})
		}
	}
	w.mu.Unlock()

	limits := w.limits
	limits.Spool, options.Limits = spool{p}, &limits
	engine := p.newEngine(ctx, options)
	go func() {
		defer close(p.exited)
		defer cancel()
		err := engine.Run(ctx)
		p.note(func(record *check.Process) {
			if record.Exited = w.now(); err != nil {
				record.Error = err.Error()
			}
		})
	}()
	return p
}

// newEngine returns an engine for the queues that are present, and keeps it up to date until ctx ends.
func (p *process) newEngine(ctx context.Context, options capture.Options) *capture.Engine {
	for i, q := range p.queues {
		binding := p.bindings[i]
		if q.mistyped && p.mistyped {
			binding.Filter = `.bindnig == "accept"`
		}
		if !q.absentAt(p.lastListing()) {
			options.Bindings = append(options.Bindings, binding)
		}
	}
	options.IsolateQueues, options.Runner = p.hasAbsences(), p.runner
	var output capture.Sink
	if p.flow {
		output = p.openFlow(ctx)
	} else {
		output = p.openSinks()
	}
	engine := capture.New(p.client(), output, options)
	for i, q := range p.queues {
		if len(q.absences) > 0 && !options.Drain { // a drain does not look for new queues
			go p.watch(ctx, engine, q, p.bindings[i])
		}
	}
	return engine
}

func (p *process) noteSignal() {
	p.note(func(record *check.Process) { record.Signalled = cmp.Or(record.Signalled, p.now()) })
}

func (p *process) stop() {
	p.noteSignal()
	p.cancel()
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
	}
}

// crash cuts the process off from the network and the stores. Only then is it cancelled, to free its goroutines.
func (p *process) crash() {
	p.note(func(record *check.Process) { record.Crashed = p.now() })
	p.cancel()
}

// note changes the record of a process that has not crashed.
func (p *process) note(change func(*check.Process)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.crashed() {
		change(&p.history.Processes[p.number])
	}
}

// crashed needs the world's lock.
func (p *process) crashed() bool { return p.history.Processes[p.number].Crashed != 0 }
