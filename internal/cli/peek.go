package cli

import (
	"cmp"
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/toolbox/triage"
)

const (
	// defaultPeek is how many messages and documents a peek shows, unless it searches or counts.
	defaultPeek = 10
	// columnSample is how many it looks at to print columns.
	columnSample = 1000
	// searchTimeout is the default --timeout of a peek that searches or counts.
	searchTimeout = 5 * time.Minute
)

type peekFlags struct {
	settings     *settingFlags
	from         string
	countBy      onceFlag
	explain      bool
	printColumns bool
	scan         triage.ScanOptions
	maxDocuments int64 // zero is no limit
	wantsAll     bool  // it counts or searches, and was not asked for a sample
}

func (a *app) peekCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "peek [QUEUE]",
		Short: "Print, search or count messages without consuming them",
		Long: `Prints the first 10 documents that a capture would make, and releases their messages.
It deletes nothing and writes to no sink. With --filter or --count-by it looks through
the whole queue, up to 100,000 messages, which stay hidden until it ends.
If it could not see them all it says so and exits 1, unless --max-messages was given.

Looking at a message uses one of the deliveries that a redrive policy allows, so on a
queue with one it asks first, or needs --yes. On a FIFO queue, only the first 10
messages of each group can be seen.

It takes the stage flags of capture, or its --config file, so a pipeline can be tried
before it runs. With no QUEUE, it uses the file's only binding. --from takes a file
that record wrote, or any other as if it were an object that a message announced.`,
		Example: `  source-sqs peek orders
  source-sqs peek orders-dead --count-by .error.type
  source-sqs peek orders-dead --filter '.customer.id == 42'
  source-sqs peek orders --print-columns
  source-sqs peek --config capture.yaml --from orders.jsonl --explain
  source-sqs peek --from export.csv.gz --explain`,
	}
	f, flags := &peekFlags{settings: a.addSettingFlags(cmd).withStages()}, cmd.Flags()
	flags.StringVar(&f.from, "from", "", "in place of a queue, read this `FILE`, or stdin for -: a recording, or an object in any format")
	flags.Var(&f.countBy, "count-by", "count the documents by what this jq `EXPRESSION` gives, largest first")
	flags.BoolVar(&f.explain, "explain", false, "show what each stage does to each message, and where each sink would put it")
	flags.BoolVar(&f.printColumns, "print-columns", false, "print a sink's columns option that suits a sample of 1,000 documents")
	flags.StringArrayVar(&f.settings.sinks, "sink", nil, "with --explain, a sink's `URL`, as in capture; nothing is written to it")
	flags.IntVar(&f.scan.MaxMessages, "max-messages", 0, "look at `N` messages (default: 10; 1,000 with --print-columns; all with --filter or --count-by)")
	durationVar(flags, &f.scan.Timeout, "timeout", 0, "stop after this `DURATION` at the latest, up to 15m (default: 1m, or 5m with --filter or --count-by)")
	f.scan.Confirm = a.addConfirmation(cmd).requireForDeliveries
	cmd.Args = f.check
	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		out, err := a.newPeekOutput(cmd, f)
		if err != nil {
			return err
		}
		if f.from != "" {
			return a.peekFile(cmd, f, out, queues)
		}
		return a.peekQueue(cmd.Context(), f, out, queues)
	}
	return cmd
}

// check also fills in the limits that depend on other flags.
func (f *peekFlags) check(cmd *cobra.Command, queues []string) error {
	timeout := time.Minute
	switch limited := cmd.Flags().Changed("max-messages"); {
	case f.countBy != "" || f.settings.bindings.filter != "" && !f.explain:
		timeout, f.wantsAll = searchTimeout, !limited && !f.printColumns
	case limited:
	case f.printColumns:
		f.scan.MaxMessages, f.maxDocuments = columnSample, columnSample
	default:
		f.scan.MaxMessages, f.maxDocuments = defaultPeek, defaultPeek
	}
	if !cmd.Flags().Changed("timeout") {
		f.scan.Timeout = timeout
	}
	switch {
	case f.explain && f.countBy != "":
		return usagef("give --explain or --count-by, not both")
	case f.printColumns && (f.explain || f.countBy != ""):
		return usagef("give --print-columns without --explain or --count-by")
	case len(f.settings.sinks) > 0 && !f.explain:
		return usagef("peek writes to no sink, so --sink needs --explain: to store messages, use capture")
	case len(queues) > 0 || f.from == "" && f.settings.config == "":
		return cmp.Or(refuseEmpty(cmd, "from"), exactlyOneQueue(cmd, queues), checkScan(cmd, f.scan))
	}
	return cmp.Or(refuseEmpty(cmd, "from"), checkScan(cmd, f.scan))
}

func (a *app) peekQueue(ctx context.Context, f *peekFlags, out *peekOutput, queues []string) error {
	queue, err := chooseQueue(f.settings, queues, "")
	if err != nil {
		return err
	}
	s, client, err := f.settings.connect(ctx, queue)
	if err != nil {
		return err
	}
	if f.scan.QueueURL, err = sqsapi.Resolve(ctx, client, s.Bindings[0].QueueURL); err != nil {
		return err
	}
	if err := out.open(ctx, s, f.scan.QueueURL); err != nil {
		return err
	}

	f.scan.Log = a.log
	show := func(m *sqswire.Delivery) error { return out.show(ctx, triage.Source{Message: &m.Message}) }
	result, err := triage.Scan(ctx, client, triage.Visitor{Message: show}, f.scan)
	if err != nil && (!endsPeek(err) || result.Held == nil) {
		return err
	}
	result.Visited = out.messages
	coverage := result.Coverage()
	if errors.Is(err, syscall.EPIPE) { // the reader has all that it wanted
		coverage = triage.Coverage{}
	} else if ctx.Err() != nil {
		result.StopReason, coverage.Partial = triage.Interrupted, true
	}
	err = out.finish(coverage, new(result.Held.Total()), result.StopReason)
	a.logCoverage(result, out.summary())
	return err
}

// endsPeek reports whether an error only means that no more output is wanted.
func endsPeek(err error) bool {
	return errors.Is(err, triage.ErrEnough) || errors.Is(err, syscall.EPIPE) || errors.Is(err, context.Canceled) || errors.Is(err, errInterrupted)
}

// chooseQueue returns the queue whose binding a peek uses: the one that was named, or else
// the recorded one if the configuration has it, or else the configuration's only one.
func chooseQueue(f *settingFlags, named []string, recorded string) (string, error) {
	file, err := f.readConfig()
	if err != nil {
		return "", err
	}
	queue := cmp.Or(append(named, recorded)...)
	switch {
	case queue != "" && (len(file.Bindings) == 0 || isBound(file.Bindings, queue)):
	case len(named) == 0 && len(file.Bindings) == 1 && file.Bindings[0].QueueURL != "":
		queue = cmp.Or(file.Bindings[0].Name, file.Bindings[0].QueueURL)
	case queue == "":
		return "", usagef("name a queue, since %s does not have exactly one", f.config)
	}
	return queue, nil
}
