package destinations

import (
	"context"
	"strings"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/file"
	"source-sqs/internal/sink/stdout"
	"source-sqs/internal/sink/stream"
)

func stdoutRow() Row {
	return Row{
		Kind: "stdout", Syntax: "-", Completion: "-",
		schemes: []string{"-"},
		parse: func(url string) (object.Address, error) {
			if url != "-" {
				return object.Address{}, unknownURL()
			}
			return object.Address{Name: "stdout"}, nil
		},
		OpenDirect: func(env Env) *stream.Writer {
			open := stdout.New
			if env.Copies {
				open = stdout.NewCopy
			}
			writer := open(env.Stdout)
			writer.LogWrites(env.Log, "stdout")
			return writer
		},
	}
}

func fileRow() Row {
	return Row{
		Kind: object.KindFile, Syntax: "file:DIR", Completion: "file:",
		schemes: []string{"file"}, takesRaw: true, takesParquet: true,
		options: strings.Fields(batchOptions + "columns dedupe gzip roll_bytes roll_age"),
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
