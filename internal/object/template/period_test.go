package template

import (
	"testing"
	"time"
)

func TestPeriod(t *testing.T) {
	at := time.Date(2026, time.March, 9, 14, 30, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"a/%{yyyy}/%{MM}/%{dd}/%{HH}/":        time.Hour,
		"%{queue}/y=%{yyyy}/m=%{MM}/d=%{dd}/": 24 * time.Hour,
		"%{yyyy-MM}/%{.kind}/":                31 * 24 * time.Hour,
		"%{yyyy}/":                            365 * 24 * time.Hour,
		"%{MM}/":                              0,
		"%{yyyy}/%{dd}/":                      0,
		"%{queue}-%{yyyy}/":                   0,
		"%{queue}/":                           0,
	} {
		template, err := ParseStored(text, Key)
		if err != nil {
			t.Fatal(err)
		}
		start, end, ok := template.Calendar().Period(template.Fill(Values{Queue: "q-2020", Time: at}) + "file.jsonl")
		if ok && (at.Before(start) || !at.Before(end)) || want > 0 && (!ok || end.Sub(start) != want) {
			t.Errorf("%s gives %v to %v, %v", text, start, end, ok)
		}
	}
}
