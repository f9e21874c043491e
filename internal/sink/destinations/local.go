package destinations

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/file"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/internal/sink/stdout"
	"source-sqs/internal/sink/stream"
	"source-sqs/internal/sink/template"
)

func stdoutRow() Row {
	return Row{
		Kind: "stdout", Syntax: "-", Completion: "-",
		schemes: []string{"-"},
		parse: func(url string) (sinkurl.Address, error) {
			if url != "-" {
				return sinkurl.Address{}, unknownURL()
			}
			return sinkurl.Address{Name: "stdout"}, nil
		},
		OpenDirect: func(env Env) *stream.Writer {
			if isNullDevice(env.Stdout) {
				env.Log.Warn("Standard output is closed or is " + os.DevNull + ", so the documents are discarded")
			}
			writer := stdout.New(env.Stdout)
			writer.LogWrites(env.Log, "stdout")
			return writer
		},
	}
}

// isNullDevice is also true of a closed stdout, since Go opens the null device in its place.
func isNullDevice(out io.Writer) bool {
	f, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

func fileRow() Row {
	return Row{
		Kind: sinkurl.File, Syntax: "file:DIR", Completion: "file:",
		schemes: []string{"file"}, takesRaw: true, takesParquet: true,
		options: strings.Fields(batchOptions + "columns dedupe gzip roll_bytes roll_age"),
		parse:   sinkurl.ParseFile,
		warnings: func(a sinkurl.Address) []string {
			return templateWarnings(a.Path)
		},
		check: func(t Target, report func(field, text string)) {
			if _, err := template.Parse(t.Address.Path, template.Folder); err != nil {
				report("url", err.Error())
			}
		},
		place: func(t Target, r *sink.Record, now time.Time) string {
			folders, _ := template.Parse(t.Address.Path, template.Folder) // check has accepted it
			return "file:" + folders.Fill(r, now)
		},
		Open: func(_ context.Context, t Target, env Env) (sink.Destination, error) {
			return file.New(t.Address.Path, t.Config, env.Log)
		},
	}
}
