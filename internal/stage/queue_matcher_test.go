package stage

import (
	"slices"
	"strings"
	"testing"
)

func TestQueueMatcher(t *testing.T) {
	for patterns, want := range map[string]string{
		"":                "orders orders.fifo orders-dead Orders users",
		"orders":          "orders",
		"orders*":         "orders orders.fifo orders-dead",
		"users *.fifo":    "orders.fifo users",
		"?rders":          "orders Orders",
		"order missing-*": "",
	} {
		matcher := NewQueueMatcher(strings.Fields(patterns))
		got := slices.DeleteFunc(strings.Fields("orders orders.fifo orders-dead Orders users"), func(name string) bool { return !matcher.Matches(name) })
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q matches %q, want %q", patterns, got, want)
		}
	}
}

func TestMayMatchPrefix(t *testing.T) {
	for pattern, want := range map[string]bool{
		"orders-us": true, "orders-*": true, "ord*": true, "*.fifo": true, "orders-*-dead": true,
		"odrers-us": false, "orders": false, "Orders-*": false, "pay*": false,
	} {
		if MayMatchPrefix(pattern, "orders-") != want {
			t.Errorf("%s: want %t", pattern, want)
		}
	}
}
