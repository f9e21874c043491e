package logging_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
)

func TestFormats(t *testing.T) {
	for format, want := range map[string]string{
		"": `15:04:05 warning: <é>\x1b[2J\n\xff  error="no \"luck\"\r" message="" queue=orders wait=1.5s`,
		"JSON": `{"error":"no \"luck\"\r","fields.message":"","level":"warning","msg":"<é>\u001b[2J\n\ufffd",` +
			`"queue":"orders","time":"2026-01-02T15:04:05Z","wait":"1.5s"}`,
	} {
		var out bytes.Buffer
		logging.New(&out, format, "").
			WithTime(time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC)).
			WithError(errors.New("no \"luck\"\r")).
			WithFields(logrus.Fields{"queue": "orders", "wait": 1500 * time.Millisecond, "message": ""}).
			Warn("<é>\x1b[2J\n\xff")
		if got := out.String(); got != want+"\n" {
			t.Errorf("format %q:\n got %s\nwant %s", format, got, want)
		}
	}
}

func TestLevels(t *testing.T) {
	for level, want := range map[string]logrus.Level{
		"": logrus.InfoLevel, "warn": logrus.WarnLevel, "DEBUG\r": logrus.DebugLevel, "panic": logrus.ErrorLevel,
	} {
		var out bytes.Buffer
		if got := logging.New(&out, "text", level).Level; got != want || out.Len() > 0 {
			t.Errorf("level %q = %v, logging %q; want %v", level, got, &out, want)
		}
	}
}

func TestUnknownSettingsAreNamed(t *testing.T) {
	var out bytes.Buffer
	log := logging.New(&out, "xml", "loud")
	if !strings.Contains(out.String(), `LOG_FORMAT is "xml"`) || !strings.Contains(out.String(), `LOG_LEVEL is "loud"`) || log.Level != logrus.InfoLevel {
		t.Errorf("at level %v, logged %q", log.Level, &out)
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text" \ é 日本 🙂`: `plain "text" \ é 日本 🙂`,
		"a\tb\r\n\x7f":          `a\tb\r\n\x7f`,
		"\u009b\x9b":            `\u009b\x9b`,
		"\u202e\u2028":          `\u202e\u2028`,
	} {
		if got := logging.Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzEveryEntryIsOneLine(f *testing.F) {
	f.Add("\x1b]0;title\a\n", "k\ney", "\u009b\xff")
	f.Fuzz(func(t *testing.T, message, key, value string) {
		for format, forbidden := range map[string]func(rune) bool{
			"text": unicode.IsControl,
			"json": func(r rune) bool { return r < ' ' },
		} {
			var out bytes.Buffer
			logging.New(&out, format, "").WithField(key, value).Info(message)
			line, ended := strings.CutSuffix(out.String(), "\n")
			if !ended || !utf8.ValidString(line) || strings.ContainsFunc(line, forbidden) {
				t.Errorf("%s: %q", format, &out)
			}
		}
	})
}
