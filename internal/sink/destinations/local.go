package destinations

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"source-sqs/internal/logging"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/file"
	"source-sqs/internal/sink/stdout"
)

const stdoutKind = "stdout"

var errDiscarded = errors.New("stdout is closed or is " + os.DevNull + ", so messages would be deleted and stored nowhere: " +
	"redirect it to a file, or to discard them, pipe it to cat > " + os.DevNull)

// IsStdout reports whether the sink is standard output.
func (t Target) IsStdout() bool { return t.Kind == stdoutKind }

func stdoutRow() Row {
	return Row{
		Kind: stdoutKind, Syntax: "-", Completion: "-",
		maxConcurrency: 1,
		schemes:        []string{"-"},
		parse: func(url string) (object.Address, error) {
			if url != "-" {
				return object.Address{}, unknownURL()
			}
			return object.Address{Name: "stdout"}, nil
		},
		Open: func(_ context.Context, _ Target, env Env) (sink.Destination, error) {
			switch {
			case env.Copies:
				return stdout.NewCopy(env.Stdout), nil
			case logging.Discards(env.Stdout):
				return nil, errDiscarded
			}
			return stdout.New(env.Stdout), nil
		},
	}
}

func fileRow() Row {
	return Row{
		Kind: object.KindFile, Syntax: "file:DIR", Completion: "file:",
		maxConcurrency: 1,
		schemes:        []string{"file"}, takesRaw: true, takesParquet: true,
		options: strings.Fields(batchOptions + "columns keep_document dedupe gzip roll_bytes roll_age"),
		parse:   object.ParseFile,
		warnings: func(a object.Address) []string {
			return templateWarnings(a.Path)
		},
		check: func(t Target, report func(field, text string)) {
			if _, err := template.Parse(t.Address.Path, template.Folder); err != nil {
				report("url", err.Error())
			}
		},
		place: func(t Target, r *sink.Record, now time.Time) string {
			folders, _ := template.Parse(t.Address.Path, template.Folder) // check has accepted it
			return "file:" + folders.Fill(r.Values(now))
		},
		Open: func(_ context.Context, t Target, env Env) (sink.Destination, error) {
			return file.New(t.Address.Path, t.Config, env.Log)
		},
	}
}
