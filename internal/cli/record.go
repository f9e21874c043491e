package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/toolbox/triage"
	"source-sqs/spec"
)

type recordFlags struct {
	settings *settingFlags
	output   string
	options  triage.ScanOptions
}

func (a *app) recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record QUEUE",
		Short: "Save a queue's messages without consuming them",
		Long: `Writes the queue's messages as a recording, which local --load serves. It deletes
none: each is received once, hidden from other consumers until the recording ends,
and then released. It ends when the queue gives no more, or at a flag's limit, at
100,000 messages or on a signal. If it missed any it exits 1, unless --max-messages
asked for a sample. A QUEUE is a name, a URL or an ARN.

Recording uses one of the deliveries that a redrive policy allows, so on a queue with
one it asks first, or needs --yes. On a FIFO queue only the head of each group can
be seen.

Needs sqs:ReceiveMessage, sqs:GetQueueAttributes and sqs:ChangeMessageVisibility.`,
		Example: `  source-sqs record orders --output orders.jsonl
  source-sqs record orders --max-messages 100 --timeout 10s > sample.jsonl`,
		Args: exactlyOneQueue,
	}
	f, flags := &recordFlags{settings: a.addSettingFlags(cmd)}, cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "-", "a new `FILE` to write, or - for stdout")
	flags.IntVar(&f.options.MaxMessages, "max-messages", 0, "stop after `N` messages")
	durationVar(flags, &f.options.Timeout, "timeout", time.Minute, "stop after this `DURATION` at the latest, up to 15m")
	f.options.Confirm = a.addConfirmation(cmd).requireForDeliveries

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkScan(cmd, f.options); err != nil {
			return err
		}
		switch f.output {
		case "":
			return usagef("--output must name a file")
		case "-":
			result, err := a.record(cmd.Context(), f, args[0], cmd.OutOrStdout())
			return a.reportRecording(f, result, err)
		}
		return a.recordToFile(cmd.Context(), f, args[0])
	}
	return cmd
}

func (a *app) recordToFile(ctx context.Context, f *recordFlags, queue string) error {
	file, err := os.OpenFile(f.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists already: remove it, or choose another --output", f.output)
	}
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	result, err := a.record(ctx, f, queue, buffered)
	if unsaved := cmp.Or(buffered.Flush(), file.Sync(), file.Close()); unsaved != nil {
		err = cmp.Or(err, unsaved)
	} else {
		err = a.reportRecording(f, result, err)
	}
	if err != nil && (result.Visited == 0 || isEmptyFile(f.output)) {
		_ = os.Remove(f.output) // it has no messages, and would make the next attempt fail
	}
	return err
}

func isEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

func (a *app) record(ctx context.Context, f *recordFlags, queue string, out io.Writer) (result triage.ScanResult, err error) {
	s, client, err := f.settings.connect(ctx, queue)
	if err != nil {
		return result, err
	}
	if s.Bindings[0].Transform != "" {
		return result, usagef("record saves messages as they are, which would bypass the transform in %s: leave out --config, or use peek", f.settings.config)
	}
	// A queue with no binding may be the dead-letter queue of one that is masked.
	file, _ := f.settings.readConfig() // it has been read
	if len(s.Bindings[0].Mask) > 0 || slices.ContainsFunc(s.AllSinks(), hasMask) ||
		!isBound(file.Bindings, queue) && slices.ContainsFunc(file.Bindings, func(b spec.Binding) bool { return len(b.Mask) > 0 }) {
		return result, usagef("record saves messages as they are, which would bypass the mask in %s: leave out --config, or use peek", f.settings.config)
	}
	url, err := sqsapi.Resolve(ctx, client, s.Bindings[0].QueueURL)
	if err != nil {
		return result, err
	}
	f.options.QueueURL, f.options.Log = url, a.log
	return triage.Record(ctx, client, out, s.Bindings[0].Name, f.options)
}

// reportRecording logs what a scan recorded before it ended with err. It fails for a recording
// that lacks messages, which a script would otherwise take for a copy of the queue.
func (a *app) reportRecording(f *recordFlags, r triage.ScanResult, err error) error {
	if r.Held == nil {
		return err
	}
	line := fmt.Sprintf("Recorded %s and deleted none; the queue held %s", logging.Count(r.Visited, "message"), contents(r.Held))
	if r.StopReason != "" {
		line += "; stopped because " + string(r.StopReason)
	}
	logging.WithJSONFields(a.log, logrus.Fields{"recorded": r.Visited, "held": r.Held.Total()}).Info(line)
	if coverage := r.Coverage(); err == nil && coverage.Partial && f.options.MaxMessages == 0 {
		a.log.Warn(strings.TrimSpace(partialResult{coverage, r.Visited, r.StopReason}.String()))
		return errPartial
	}
	return err
}

// checkScan checks the flags that limit a scan.
func checkScan(cmd *cobra.Command, options triage.ScanOptions) error {
	if options.Timeout <= 0 || options.Timeout > triage.MaxTimeout {
		return usagef("--timeout must be longer than 0s and at most 15m, since messages stay hidden as long")
	}
	return atLeastOne(cmd, "max-messages")
}
