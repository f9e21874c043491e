package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"source-sqs/internal/config"
	"source-sqs/internal/timestamp"
)

// A timeFlag is given as a time, or as an age that is counted back from now.
type timeFlag struct{ time.Time }

func (*timeFlag) Type() string { return "time" }

func (f *timeFlag) String() string {
	if f.IsZero() {
		return ""
	}
	return f.Format(time.RFC3339)
}

func (f *timeFlag) Set(text string) (err error) {
	text = strings.TrimSpace(text)
	if age, ok := config.ParseDuration(strings.TrimSuffix(text, " ago")); ok && age > 0 {
		f.Time = time.Now().Add(-age)
		return nil
	}
	// A small number is an age without its unit, and not a time in 1970.
	_, notNumber := strconv.ParseFloat(text, 64)
	if f.Time, err = timestamp.Parse(text); err == nil && (notNumber != nil || f.Year() > 1970) {
		return nil
	}
	return errors.New("give an age such as 2h or 3d, a date such as 2026-03-01, or a time such as 2026-03-01T14:30:00Z")
}

// A durationFlag takes the units of the configuration file, such as 5min and 1d, as well as Go's.
type durationFlag time.Duration

func durationVar(flags *pflag.FlagSet, d *time.Duration, name string, initial time.Duration, usage string) {
	*d = initial
	flags.Var((*durationFlag)(d), name, usage)
}

func (*durationFlag) Type() string { return "duration" }

func (f *durationFlag) String() string {
	if *f == 0 {
		return "0" // which help does not show as a default
	}
	return time.Duration(*f).String()
}

func (f *durationFlag) Set(text string) error {
	d, ok := config.ParseDuration(strings.TrimSpace(text))
	if !ok {
		return strconv.ErrSyntax // invalidValue says what the flag takes
	}
	*f = durationFlag(d)
	return nil
}
