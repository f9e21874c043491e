// Package logging sets up the log, as JSON for Flow or as text for people.
package logging

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
)

// New returns a logger for the given values of LOG_FORMAT and LOG_LEVEL, which
// default to text and info. A value that it does not know earns a warning.
func New(out io.Writer, format, level string) *logrus.Logger {
	log := logrus.New()
	log.SetOutput(out)
	log.SetFormatter(textFormatter{})

	switch strings.ToLower(strings.TrimSpace(format)) {
	case "json":
		log.SetFormatter(&flowFormatter{logrus.JSONFormatter{TimestampFormat: time.RFC3339Nano, DisableHTMLEscape: true}})
	case "", "text":
	default:
		log.Warnf("LOG_FORMAT is %q, but must be text or json; using text", format)
	}

	if parsed, err := logrus.ParseLevel(cmp.Or(strings.TrimSpace(level), "info")); err != nil {
		log.Warnf("LOG_LEVEL is %q, but must be error, warn, info, debug or trace; using info", level)
	} else {
		log.SetLevel(max(parsed, logrus.ErrorLevel)) // the cause of a failure is never hidden
	}
	return log
}

// IsJSON reports whether a logger from [New] writes JSON.
func IsJSON(log *logrus.Logger) bool {
	_, ok := log.Formatter.(*flowFormatter)
	return ok
}

// WithJSONFields adds fields only to a JSON log. It is for a line whose text already gives them.
func WithJSONFields(log *logrus.Logger, fields logrus.Fields) *logrus.Entry {
	if !IsJSON(log) {
		return logrus.NewEntry(log)
	}
	return log.WithFields(fields)
}

// flowFormatter writes one JSON object a line, in the form that Flow reads.
type flowFormatter struct{ json logrus.JSONFormatter }

func (f *flowFormatter) Format(entry *logrus.Entry) ([]byte, error) {
	safe := *entry
	safe.Data = make(logrus.Fields, len(entry.Data))
	for key, value := range entry.Data {
		switch key {
		case "message", "lvl", "ts", "timestamp", "fields", "shard", "spans":
			// Flow gives these a meaning. logrus moves msg, level and time aside in the same way.
			key = "fields." + key
		}
		if duration, ok := value.(time.Duration); ok {
			value = duration.String()
		}
		safe.Data[key] = value
	}
	line, err := f.json.Format(&safe)
	return AppendPrintableJSON(nil, line), err
}
