package sink

import (
	"context"
	"errors"
	"time"
)

var errNotResent = NotSignedIn(errors.New("the sink closed before a refused request could be sent again"))

// A pacedWrite is an attempt under a rate, in which the destination may send its batch more than once.
type pacedWrite struct {
	delivery *delivery
	parent   context.Context // has no deadline
	ctx      context.Context // of the latest sending
	cancels  []context.CancelFunc
	began    time.Time
}

// AwaitResend waits until the rate lets a Write send the batch again, as with new credentials. It returns the context
// to go on with, since the wait is no part of the write's time limit. Calls for one batch must not overlap.
func (b *Batch) AwaitResend(ctx context.Context) (context.Context, error) {
	w := b.paced
	if w == nil {
		return ctx, nil
	}
	d := w.delivery
	d.writeSilence.end(errNotResent)
	defer d.writeSilence.begin()
	if d.abandoned = !d.pacer.wait(d.closing, len(b.Records)); d.abandoned {
		return ctx, errNotResent
	}
	ctx, cancel := context.WithTimeout(w.parent, d.options.WriteTimeout)
	w.ctx, w.cancels, w.began = ctx, append(w.cancels, cancel), time.Now()
	return ctx, nil
}

func (w *pacedWrite) end() {
	for _, cancel := range w.cancels {
		cancel()
	}
}
