package recorder

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/toolbox/recording"
)

// An output writes the recording in the background, one task at a time,
// so that a reader who stalls cannot keep the messages from being released.
type output struct {
	idle     chan struct{} // closed when the latest task has ended; it guards writer and err
	writer   *recording.Writer
	err      error
	recorded atomic.Int64
}

func startOutput(to io.Writer, header recording.Header) *output {
	o := &output{}
	o.start(func() (err error) {
		o.writer, err = recording.NewWriter(to, header)
		return err
	})
	return o
}

func (o *output) start(task func() error) {
	idle := make(chan struct{})
	o.idle = idle
	go func() {
		o.err = task()
		close(idle)
	}()
}

// ready waits until all so far is written, and reports whether there is reason to go on.
func (o *output) ready(ctx context.Context) bool {
	select {
	case <-o.idle:
		return o.err == nil && ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// add may be called once after ready has returned true.
func (o *output) add(messages []types.Message) {
	o.start(func() error {
		for _, m := range messages {
			if err := o.writer.Write(m); err != nil {
				return err
			}
			o.recorded.Add(1)
		}
		return nil
	})
}

// finish waits for the writing to end, though not long after ctx has. Only a whole recording gets its end line.
func (o *output) finish(ctx context.Context, whole bool) (recorded int, err error) {
	ctx, cancel := retry.WithGrace(ctx, stopGrace)
	defer cancel()
	if o.ready(ctx) && whole {
		o.start(o.writer.End)
	}
	select {
	case <-o.idle:
		err = o.err
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = errors.New("the recording is cut short: it was interrupted while nothing read its output")
	}
	return int(o.recorded.Load()), err
}
