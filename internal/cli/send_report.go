package cli

import (
	"fmt"
	"time"

	"source-sqs/internal/logging"
	"source-sqs/internal/status"
	"source-sqs/internal/toolbox/send"
)

type sendResult struct {
	Queue string `json:"queue"`
	send.Report
	elapsed time.Duration
}

func (r sendResult) String() string {
	headline := fmt.Sprintf("Sent %s to %s in %s", logging.Count(r.Sent, "message"), r.Queue, status.Rounded(r.elapsed))
	if r.MessageID != "" {
		headline += ", with the ID " + r.MessageID
	}
	headline = logging.Printable(headline) + ".\n"
	if len(r.NotSentLines)+len(r.UnknownLines) == 0 {
		return headline
	}
	var rows [][]string
	list := func(title string, lines send.Ranges) {
		if len(lines) > 0 {
			rows = append(rows, []string{title, lines.String()})
		}
	}
	list("Lines sent:", r.SentLines)
	list("Lines not sent:", r.NotSentLines)
	list("Lines unknown:", r.UnknownLines)
	return headline + table(rows)
}

// sendProgress returns the text of the progress line. A total of 0 means unknown.
func sendProgress(sender *send.Sender, total int) func(time.Time) string {
	began := time.Now()
	return func(now time.Time) string {
		sent := sender.Sent()
		rate := perSecond(sent, now.Sub(began))
		if total == 0 {
			return fmt.Sprintf("%d sent, %.0f/s", sent, rate)
		}
		return fmt.Sprintf("%s  %d of %d sent, %.0f/s", logging.Bar(sent, int64(total)), sent, total, rate)
	}
}
