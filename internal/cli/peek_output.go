package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/logging"
	"source-sqs/internal/reject"
	tables "source-sqs/internal/table"
	"source-sqs/internal/toolbox/triage"
)

// A peekOutput prints messages as documents, as explanations or, in the end, as counts or columns.
type peekOutput struct {
	app     *app
	flags   *peekFlags
	out     io.Writer
	preview *triage.Preview
	counter *triage.Counter // nil without --count-by
	columns *tables.Sample  // nil without --print-columns

	messages  int
	uncounted int64 // documents for which --count-by failed or gave nothing
	warnings  rate.Sometimes
}

func (a *app) newPeekOutput(cmd *cobra.Command, f *peekFlags) (o *peekOutput, err error) {
	o = &peekOutput{app: a, flags: f, out: cmd.OutOrStdout(), warnings: rate.Sometimes{First: 3}}
	if f.countBy != "" {
		if o.counter, err = triage.NewCounter(string(f.countBy)); err != nil {
			return nil, usagef("--count-by %w", err)
		}
	}
	if f.printColumns {
		o.columns = triage.NewColumnSample()
	}
	return o, nil
}

func (o *peekOutput) open(ctx context.Context, s *settings, queueURL string) (err error) {
	if o.preview, err = s.Preview(ctx, queueURL, o.flags.explain); err == nil {
		o.preview.OnRejection = func(err error) { o.warn("A stage rejected a document: --explain shows more", err) }
	}
	return err
}

func (o *peekOutput) warn(text string, err error) {
	o.warnings.Do(func() { o.app.log.WithError(err).Warn(text) })
}

func (o *peekOutput) show(ctx context.Context, from triage.Source) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	o.messages++
	switch {
	case o.flags.explain:
		e, err := o.preview.Explain(ctx, from)
		if err != nil {
			return err
		}
		return o.app.showOn(o.out, explanation(e), oneLine)
	case o.columns != nil:
		return o.preview.Documents(ctx, from, o.sample)
	case o.counter != nil:
		return o.preview.Documents(ctx, from, func(doc []byte) error { return o.count(ctx, doc) })
	}
	return o.preview.Documents(ctx, from, o.print)
}

func (o *peekOutput) print(doc []byte) error {
	_, err := o.out.Write(append(logging.AppendPrintableJSON(nil, doc), '\n'))
	if err == nil && o.preview.Totals.Documents == o.flags.maxDocuments {
		return triage.ErrEnough
	}
	return err
}

func (o *peekOutput) count(ctx context.Context, doc []byte) error {
	counted, err := o.counter.Add(ctx, doc)
	if !counted {
		o.uncounted++
	}
	if failure, ok := errors.AsType[*reject.Error](err); ok {
		o.warn("--count-by failed on a document: put ? after a path to pass over such documents", errors.New(failure.Reason))
		return nil
	}
	return err
}

// finish prints the counts or columns, if there are any. It fails if a count or a search has missed messages. held is nil for a recording.
func (o *peekOutput) finish(coverage triage.Coverage, held *int, why triage.StopReason) (failure error) {
	o.app.warnOfNoMatch(o.preview.Stages.CheckPaths())
	o.preview.Stages.WarnOfMasks()
	result := partialResult{Seen: o.messages, Coverage: coverage, why: why}
	var note string
	if coverage.Partial && o.flags.wantsAll {
		note, failure = result.String(), errPartial
	}
	var err error
	switch {
	case o.columns != nil:
		err = o.printColumns()
	case o.counter != nil:
		if mistyped := o.counter.CheckPaths(); mistyped != nil {
			o.app.log.Warn("Every value is null, and " + logging.Printable(mistyped.Error()))
		}
		err = o.app.showOn(o.out, peekCounts{o.counter.Counts(), o.messages, held, o.preview.Totals, o.uncounted, coverage, note}, pretty)
	case failure != nil:
		err = o.app.showOn(o.out, result, oneLine)
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil // the reader has all that it wanted
	}
	return cmp.Or(err, failure)
}

// summary continues the line that says how much was seen.
func (o *peekOutput) summary() string {
	totals := o.preview.Totals
	counts := []string{logging.Count(totals.Documents, "document")}
	if o.uncounted > 0 {
		counts[0] += fmt.Sprintf(" (%d not counted)", o.uncounted)
	}
	for _, more := range []struct {
		n    int64
		what string
	}{{totals.Dropped, "filtered out"}, {totals.Rejected, "rejected"}} {
		if more.n > 0 {
			counts = append(counts, fmt.Sprint(more.n, " ", more.what))
		}
	}
	return "; " + strings.Join(counts, ", ")
}

type peekCounts struct {
	Counts []triage.Count `json:"counts"`
	Seen   int            `json:"seen"`           // messages
	Held   *int           `json:"held,omitempty"` // by the queue, as SQS estimated
	triage.PeekTotals
	Uncounted int64 `json:"uncounted"`
	triage.Coverage
	note string // follows the table
}

func (c peekCounts) String() string {
	rows := [][]string{{"COUNT", "VALUE"}}
	for _, row := range c.Counts {
		value := row.Value
		// A string loses its quotes, unless it would then look like another value.
		if text := jsonwalk.Unquote(value); len(text) > 0 && !json.Valid(text) {
			value = text
		}
		rows = append(rows, []string{strconv.FormatInt(row.Count, 10), string(value)})
	}
	return table(rows) + c.note
}

type explanation triage.Explanation

func (e explanation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "message %s\n", logging.Printable(e.MessageID))
	if len(e.Parts) == 0 {
		text.WriteString("  gives no documents, and would be deleted\n")
	}
	line := func(label, value string) {
		fmt.Fprintf(&text, "    %-12s %s\n", logging.Printable(label), logging.Printable(value))
	}
	var shown *triage.Format
	for _, part := range e.Parts {
		fmt.Fprintf(&text, "  part %d would be %s\n", part.Number, part.Outcome)
		for _, step := range part.Stages {
			line(step.Stage, step.Result)
		}
		if f := part.Format; f != nil && !f.Equal(shown) {
			line("format", f.Kind+", because "+f.Why)
			line("compression", cmp.Or(strings.Join(f.Compression, ", then "), "none")+", because "+f.CompressionWhy)
			shown = f
		}
		for _, route := range part.Sinks {
			if route.Path != "" && route.Result != "" {
				route.Result = " (" + route.Result + ")"
			}
			line("sink "+route.Sink, route.Path+route.Result)
		}
		if part.Document != nil {
			line("document", shorten(string(logging.AppendPrintableJSON(nil, part.Document)), 1000))
		}
	}
	if e.MoreParts > 0 {
		fmt.Fprintf(&text, "  and %s\n", logging.Count(e.MoreParts, "more part"))
	}
	return text.String() + "\n"
}
