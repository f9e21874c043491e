package cli

import (
	"cmp"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/logging"
	"source-sqs/internal/status"
)

const (
	watchInterval = 2 * time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status ADDRESS",
		Short: "Show whether a running capture is keeping up",
		Long: `Prints the state of a capture that runs with --listen: its queues, its sinks, and each
problem with its fix. ADDRESS is the one given to --listen, or the URL of the status
page. The exit status is 0 if the capture answered, whatever its state.`,
		Example: `  source-sqs status 127.0.0.1:9090
  source-sqs status :9090 --watch
  source-sqs status :9090 --json | jq -e '.state == "healthy"'`,
		Args: exactlyOne("the address that the capture has as --listen"),
	}
	watch := cmd.Flags().Bool("watch", false, "refresh every 2 seconds, until interrupted")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from, err := status.ReportURL(args[0])
		if err != nil {
			return usagef("the ADDRESS %w", err)
		}
		if *watch {
			return a.watchStatus(cmd, from)
		}
		report, err := status.Fetch(cmd.Context(), from)
		if err != nil {
			return err
		}
		return a.show(cmd, statusReport(report))
	}
	return cmd
}

// watchStatus keeps asking a capture that does not answer, since it may be restarting.
func (a *app) watchStatus(cmd *cobra.Command, from *url.URL) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	for more := true; more; more = retry.Sleep(ctx, watchInterval) {
		report, err := status.Fetch(ctx, from)
		if ctx.Err() != nil {
			break
		}
		if logging.IsTerminal(out) && !a.json {
			_, _ = io.WriteString(out, clearScreen) // the next write meets the same error
		}
		if err != nil {
			a.log.Error(err.Error())
		} else if err := a.showOn(out, statusReport(report), oneLine); err != nil {
			return err
		}
	}
	return nil
}

type statusReport status.Report

func (r statusReport) String() string {
	queues := [][]string{{"QUEUE", "STATE", "WAITING", "RATE", "TO DRAIN", "IN FLIGHT", "OLDEST", "REJECTIONS", "BLOCKED GROUPS"}}
	sinks := [][]string{{"SINK", "STATE", "RATE", "STORED", "DEAD LETTERS", "ADDRESS"}}
	var problems strings.Builder
	for _, s := range r.Sinks {
		sinks = append(sinks, []string{s.Name, string(s.State), rateText(s.Rate), status.Number(s.Stored), status.Number(s.DeadLettered), s.Address})
		problems.WriteString(r.describe("The sink "+s.Name, s.Health))
	}
	if d := r.DeadLetters; d != nil {
		problems.WriteString(r.describe("The dead-letter store", d.Health))
	}
	for _, p := range r.Prefixes {
		problems.WriteString(r.describe("The prefix "+p.Prefix, p.Health))
	}
	for _, q := range r.Queues {
		queues = append(queues, []string{
			q.Name, string(q.State), waitingText(q.Figures), rateText(q.Rate), drainText(q.Figures),
			status.Number(q.InFlight), status.Seconds(q.OldestSeconds), status.Number(q.Rejections), status.Number(q.BlockedGroups),
		})
		problems.WriteString(r.describe("The queue "+q.Name, q.Health))
	}
	headline := logging.Printable(strings.ToUpper(string(r.State)) + ": " + r.Summary)
	return headline + "\n\n" + table(queues) + "\n" + table(sinks) + r.describeTables() + problems.String()
}

func (r statusReport) describeTables() string {
	rows := [][]string{{"TABLE", "COMMITS", "LAST COMMIT", "STAGED", "FILES COMPACTED", "SNAPSHOTS EXPIRED", "UPKEEP FAILURES"}}
	for _, s := range r.Sinks {
		if t, last := s.Table, "none"; t != nil {
			if !t.LastCommit.IsZero() {
				last = status.Seconds(max(0, r.Time.Sub(t.LastCommit).Seconds())) + " ago"
			}
			rows = append(rows, []string{
				s.Name, status.Number(t.Commits), last, status.Number(t.Staged), status.Number(t.FilesCompacted), status.Number(t.SnapshotsExpired), status.Number(t.UpkeepFailures),
			})
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return "\n" + table(rows)
}

func (r statusReport) describe(subject string, h status.Health) string {
	if h.Fix == "" {
		return ""
	}
	text := "\n" + logging.Printable(subject+" "+cmp.Or(h.Problem, "had an error "+status.Seconds(r.Time.Sub(h.ErrorTime).Seconds())+" ago")) + "\n"
	if h.Error != "" {
		text += "  error: " + logging.Printable(h.Error) + "\n"
	}
	return text + "  fix:   " + logging.Printable(h.Fix) + "\n"
}

func waitingText(f status.Figures) string {
	switch f.BacklogState {
	case status.Unknown:
		return "unknown"
	case status.Stale:
		return status.Number(f.Waiting) + " (stale)"
	default:
		return status.Number(f.Waiting)
	}
}

func drainText(f status.Figures) string {
	if f.SecondsToDrain == nil || f.Trend == status.Empty {
		return string(f.Trend)
	}
	return status.Seconds(*f.SecondsToDrain)
}

func rateText(rate float64) string { return status.Number(rate) + "/s" }
