package status

import (
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// These write figures as the page's script does.

// Number is as in "20,460" or "2.5".
func Number[N int | int64 | float64](n N) string {
	if n < 10 {
		return humanize.Commaf(math.Round(float64(n)*10) / 10)
	}
	return humanize.Commaf(math.Round(float64(n)))
}

// Seconds is as in "45 s" or "2 min".
func Seconds(seconds float64) string {
	in := func(unit time.Duration) string { return Number(math.Round(seconds / unit.Seconds())) }
	switch {
	case seconds < time.Minute.Seconds():
		return in(time.Second) + " s"
	case seconds < 2*time.Hour.Seconds():
		return in(time.Minute) + " min"
	case seconds < 48*time.Hour.Seconds():
		return in(time.Hour) + " h"
	}
	return in(24*time.Hour) + " days"
}

func countOf(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}
