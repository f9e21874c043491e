package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/logging"
)

func (a *app) dlqListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [URL]",
		Short: "List the files of dead letters",
		Long:  "Lists the files, oldest first, each with its number of letters and the reason\nfor its first." + dlqURLHelp,
		Example: `  source-sqs dlq list s3://letters/orders
  source-sqs dlq list file:letters --json
  source-sqs dlq list --config capture.yaml`,
	}
	flags := a.addLetterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		walk, err := a.lettersFor(cmd, flags, args)
		if err != nil {
			return err
		}
		listing := letterFiles{}
		err = walk.Each(cmd.Context(), func(file deadletter.File, content *deadletter.Content) error {
			listing = append(listing, letterFile{
				URL: file.URL, Written: file.Written, Letters: content.Len,
				Stage: content.First.Stage, Reason: shorten(content.First.Reason, 300),
			})
			return nil
		})
		if err != nil {
			return err
		}
		if len(listing) > 0 || a.json {
			err = a.showOn(cmd.OutOrStdout(), listing, oneLine)
		} else if missed(walk) == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), noLetters(walk))
		}
		return cmp.Or(unlessReaderLeft(err), missed(walk))
	}
	return cmd
}

func (a *app) dlqShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [URL]",
		Short: "Print dead letters, with their reasons and documents",
		Long:  "Prints every letter, oldest first. With --json each is one line, which holds its\nfile, its position there and its whole entry." + dlqURLHelp,
		Example: `  source-sqs dlq show s3://letters/orders
  source-sqs dlq show file:letters --json | jq .entry.failedData.document`,
	}
	flags := a.addLetterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		walk, err := a.lettersFor(cmd, flags, args)
		if err != nil {
			return err
		}
		if len(walk.Files) == 0 {
			a.log.Info(noLetters(walk))
		}
		err = walk.Each(cmd.Context(), func(file deadletter.File, content *deadletter.Content) error {
			return content.Each(cmd.Context(), func(entry deadletter.Entry) error {
				return a.showOn(cmd.OutOrStdout(), shownLetter{file.URL, entry.Position, entry.JSON, entry}, oneLine)
			})
		})
		return cmp.Or(unlessReaderLeft(err), missed(walk))
	}
	return cmd
}

func (a *app) lettersFor(cmd *cobra.Command, flags *settingFlags, args []string) (*deadletter.Walk, error) {
	s, err := flags.loadForLetters(args)
	if err != nil {
		return nil, err
	}
	return s.DeadLetters(cmd.Context())
}

func noLetters(walk *deadletter.Walk) string {
	return "There are no dead letters in " + logging.Printable(walk.Reader.URL())
}

type letterFile struct {
	URL     string    `json:"url"`
	Written time.Time `json:"written,omitzero"`
	Letters int       `json:"letters"`
	Stage   string    `json:"firstStage,omitempty"`
	Reason  string    `json:"firstReason,omitempty"`
}

type letterFiles []letterFile

func (files letterFiles) String() string {
	rows := [][]string{{"LETTERS", "FILE", "FIRST REASON"}}
	for _, f := range files {
		if f.Stage != "" {
			f.Reason = f.Stage + " failed: " + f.Reason
		}
		rows = append(rows, []string{strconv.Itoa(f.Letters), f.URL, shorten(f.Reason, 80)})
	}
	return table(rows)
}

// shorten marks where it cuts, so that part of an ID is not mistaken for the whole ID.
func shorten(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return fmt.Sprintf("%.*s…", characters-1, text)
}

type shownLetter struct {
	File     string          `json:"file"`
	Position int             `json:"position"`
	JSON     json.RawMessage `json:"entry"`
	entry    deadletter.Entry
}

func (l shownLetter) String() string {
	e := l.entry
	text := fmt.Sprintf("%s, letter %d\n", logging.Printable(l.File), l.Position)
	field := func(name, value string) {
		if value != "" {
			text += fmt.Sprintf("  %-10s%s\n", name, logging.Printable(value))
		}
	}
	field("time", e.Timestamp)
	field("pipeline", e.Pipeline)
	if e.Stage != "" {
		field("queue", e.Target)
		field("sink", e.Sink)
		field("stage", e.Stage)
	} else if place := strings.TrimSpace(e.Plugin + " " + e.Target); e.Sink == "" {
		field("sink", place)
	} else {
		field("sink", e.Sink+" ("+place+")")
	}
	field("id", e.ID)
	if e.Status != 0 {
		field("status", strconv.Itoa(e.Status))
	}
	field("reason", e.Reason)
	field("detail", e.Detail)
	field("document", string(logging.AppendPrintableJSON(nil, e.Document)))
	return text + "\n"
}
