package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
)

// The indents of JSON.
const (
	pretty  = "  "
	oneLine = ""
)

// show prints a command's result: as JSON if that was asked for, and otherwise as text.
func (a *app) show(cmd *cobra.Command, result fmt.Stringer) error {
	return a.showOn(cmd.OutOrStdout(), result, pretty)
}

func (a *app) showOn(out io.Writer, result fmt.Stringer, indent string) error {
	if a.json {
		return writeJSON(out, result, indent)
	}
	_, err := io.WriteString(out, result.String())
	return err
}

// unlessReaderLeft ignores a broken pipe, which means that a reader such as head has all that it wanted.
func unlessReaderLeft(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func showJSON(cmd *cobra.Command, result any) error {
	return writeJSON(cmd.OutOrStdout(), result, pretty)
}

// writeJSON writes a value that is safe for a terminal, on one line if there is no indent.
func writeJSON(out io.Writer, value any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := out.Write(logging.AppendPrintableJSON(nil, text.Bytes()))
	return err
}

// table aligns rows of cells, and makes the cells safe for a terminal.
func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = logging.Printable(cell)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // writing to memory cannot fail
	return text.String()
}

// perSecond is the rate of n things in so much time.
func perSecond(n int64, elapsed time.Duration) float64 {
	return float64(n) / max(elapsed, time.Millisecond).Seconds()
}
