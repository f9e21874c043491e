package simulation

import (
	"context"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/capacity"
	"source-sqs/tests/simulation/check"
)

// stopTimeout is how long to wait for a process to stop. The checker allows less.
const stopTimeout = 15 * time.Second

// A process is the real engine and sink layer, between a simulated network and simulated stores.
type process struct {
	*world
	number  int
	outages []outage
	cancel  context.CancelFunc
	exited  chan struct{}
}

// operate keeps a process running on a machine, as a supervisor would. In the fault period it also ends them.
func (w *world) operate(machine machinePlan, d random) {
	for {
		var options capture.Options
		var doom <-chan time.Time
		if left := w.faultPeriod - w.now(); left > 0 && machine.lifetime > 0 {
			messageLog := d.upTo(pick(d, machine.lifetime, machine.lifetime, machine.lifetime, time.Second))
			options.Drain, options.MaxMessages = d.chance(0.1), pick(d, 0, 0, 0, 0, 0, 0, 0, 0, 3, 25)
			if messageLog < left || options.Drain || options.MaxMessages > 0 {
				doom = time.After(min(messageLog, left))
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
	p := &process{world: w, outages: machine.outages, cancel: cancel, exited: make(chan struct{})}
	w.mu.Lock()
	p.number = len(w.history.Processes)
	w.history.Processes = append(w.history.Processes, check.Process{Started: w.now(), Finite: options.Drain || options.MaxMessages > 0})
	for _, o := range machine.outages {
		if o.action != check.Delete { // only one that stops extensions can explain an expiry
			w.history.Outages = append(w.history.Outages, check.Outage{Span: o.Span, Process: p.number})
		}
	}
	w.mu.Unlock()

	layer := sink.Options{MaxRetries: w.maxRetries}
	if w.deadLetters {
		layer.DeadLetters = deadLetterStore{p}
	}
	options.Bindings = w.bindings
	limits := w.limits
	limits.Spool = spool{p}
	engine := capture.New(p.client(), sink.New(destination{p}, layer), options)
	go func() {
		defer close(p.exited)
		defer cancel()
		err := engine.Run(capacity.NewContext(ctx, limits))
		p.note(func(record *check.Process) {
			if record.Exited = w.now(); err != nil {
				record.Error = err.Error()
			}
		})
	}()
	return p
}

func (p *process) stop() {
	p.note(func(record *check.Process) { record.Signalled = p.now() })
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
