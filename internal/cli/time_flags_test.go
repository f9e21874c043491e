package cli

import (
	"testing"
	"time"
)

func TestDurationFlagTakesTheUnitsOfGoAndOfTheFile(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "1ns": 1, "-1s": -time.Second, "1h30m": 90 * time.Minute,
		"5min": 5 * time.Minute, "1d": 24 * time.Hour, "90 Seconds": 90 * time.Second,
	} {
		var got durationFlag
		if err := got.Set(text); err != nil || time.Duration(got) != want {
			t.Errorf("%q: got %v (%v), want %v", text, time.Duration(got), err, want)
		}
	}
	for _, text := range []string{"", "5", "1M", "soon", "1d and more", "999999w"} {
		if err := new(durationFlag).Set(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestTimeFlagReadsWhatTheTimeStageDoes(t *testing.T) {
	for _, text := range []string{"2027-01-01", "20270101", "2027-01-01 02:00+0200", "1798761600000"} {
		var got timeFlag
		if err := got.Set(text); err != nil || got.String() != "2027-01-01T00:00:00Z" {
			t.Errorf("%q: got %v (%v)", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "-1", "2027", "01/02/2027"} {
		if err := new(timeFlag).Set(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
