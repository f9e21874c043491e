package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/logging"
	"source-sqs/internal/toolbox/triage"
)

// fileQueue stands for the queue of an object file, if neither the command nor its configuration names one.
const fileQueue = "file"

// peekFile reads --from, which is a recording or else an object.
func (a *app) peekFile(cmd *cobra.Command, f *peekFlags, out *peekOutput, queues []string) error {
	from, name := cmd.InOrStdin(), "stdin"
	if f.from != "-" {
		file, err := os.Open(f.from)
		if err != nil {
			return fmt.Errorf("cannot read --from: %w", err)
		}
		defer func() { _ = file.Close() }()
		from, name = file, f.from
	}
	ranges, buffered := rangesOf(from), bufio.NewReaderSize(from, recording.OpeningBytes)
	switch opening, err := buffered.Peek(recording.OpeningBytes); {
	case err != nil && !errors.Is(err, io.EOF):
		return fmt.Errorf("cannot read --from: %w", err)
	case len(opening) == 0:
		return fmt.Errorf("%s is empty: give --from a recording or an object", name)
	case recording.Recognise(opening):
		return a.peekRecording(cmd.Context(), f, out, queues, buffered, name)
	}
	return a.peekObject(cmd.Context(), f, out, queues, format.Input{Name: name, Stream: buffered, Ranges: ranges})
}

// rangesOf gives random access to the unread part of a regular file. For anything else it returns nil.
func rangesOf(from io.Reader) func() (*io.SectionReader, error) {
	file, ok := from.(*os.File)
	if !ok {
		return nil
	}
	info, statErr := file.Stat()
	start, seekErr := file.Seek(0, io.SeekCurrent)
	if statErr != nil || seekErr != nil || !info.Mode().IsRegular() {
		return nil
	}
	return func() (*io.SectionReader, error) { return io.NewSectionReader(file, start, info.Size()-start), nil }
}

func (a *app) peekObject(ctx context.Context, f *peekFlags, out *peekOutput, queues []string, file format.Input) error {
	f.settings.bindings.readsFile = true
	if err := out.openOffline(ctx, queues, fileQueue); err != nil {
		return err
	}
	m := &document.Message{ID: file.Name, SentAt: time.Now(), ReceiveCount: 1}
	extent, err := "all", out.show(ctx, triage.Source{Message: m, File: &file})
	if err != nil && !endsPeek(err) {
		return fmt.Errorf("reading %s: %w", file.Name, err)
	} else if err != nil {
		extent = "the start"
	}
	err = out.finish(triage.Coverage{Partial: err != nil && !errors.Is(err, syscall.EPIPE)}, nil, triage.Interrupted)
	a.log.Infof("Looked at %s of %s%s", extent, file.Name, out.summary())
	return err
}

// openOffline prepares for a peek that has no queue to ask. See chooseQueue.
func (o *peekOutput) openOffline(ctx context.Context, named []string, fallback string) error {
	queue, err := chooseQueue(o.flags.settings, named, fallback)
	if err != nil {
		return err
	}
	s, err := o.flags.settings.load(queue)
	if err != nil {
		return err
	}
	return o.open(ctx, s, s.Bindings[0].QueueURL)
}

func (a *app) peekRecording(ctx context.Context, f *peekFlags, out *peekOutput, queues []string, from io.Reader, name string) error {
	reader, err := recording.NewFileReader(from, name)
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	err = out.openOffline(ctx, queues, reader.Header.Queue)

	extent := "the first"
	for err == nil && ctx.Err() == nil && (f.scan.MaxMessages == 0 || out.messages < f.scan.MaxMessages) {
		switch m, failure := reader.Read(); {
		case errors.Is(failure, io.EOF):
			extent, err = "all", triage.ErrEnough
		case failure != nil:
			err = fmt.Errorf("reading %s: %w", name, failure)
		default:
			err = out.show(ctx, triage.Source{Message: recording.ToMessage(m), Masked: reader.Masked()})
		}
	}
	if err != nil && !endsPeek(err) {
		return err
	}
	err = out.finish(triage.Coverage{Partial: extent != "all" && !errors.Is(err, syscall.EPIPE)}, nil, triage.Interrupted)
	a.log.Infof("Looked at %s %s of %s%s", extent, logging.Count(out.messages, "message"), name, out.summary())
	return err
}
