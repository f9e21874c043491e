package template

import (
	"strings"
	"testing"
	"time"
)

// monday is 15:04 in UTC, in a week that belongs to 2026.
var monday = time.Date(2025, time.December, 30, 1, 4, 0, 0, time.FixedZone("", 10*60*60))

func TestTimePatterns(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "",
		"dlq":                           "dlq/",
		"/dlq/":                         "/dlq/",
		"100%/{é}":                      "100%/{é}/",
		"%{YYYY}/%{ww}/%{EEE}":          "2026/01/Mon/",
		"%{yyyy}/%{DDD}/%{hha}":         "2025/363/03PM/",
		"%{yyyy-MM-dd'Y'}":              "2025-12-29Y/",
		"dlq/%{yyyy}/%{MM}/%{dd}":       "dlq/2025/12/29/",
		"day=%{yyyy-MM-dd'T'HH}/":       "day=2025-12-29T15/",
		"%{uuuu yy YYYY ww W Q}":        "2025 25 2026 01 5 4/",
		"%{M MMM MMMM d DDD EEE EEEE}":  "12 Dec December 29 363 Mon Monday/",
		"%{H hh h K k a e}":             "15 03 3 3 15 PM 2/",
		"%{yyyy[-MM]''é'o''clock'X xx}": "2025-12'éo'clockZ +0000/",
	} {
		prefix, err := ParseTimePrefix(text)
		if got := prefix.Fill(Values{Time: monday}); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMistakesInTimePatterns(t *testing.T) {
	for text, want := range map[string]string{
		"%{yyyy/MM}":                  "has / inside",
		"%{HH:00}":                    "has : inside",
		"%{mm}":                       "finest unit",
		"%{'s'}":                      "has s inside",
		"%{yyyy%{MM}}":                "do not nest",
		"%{yyyy":                      "no }",
		"%{}":                         "empty",
		"%{yyyyTHH}":                  "has T inside",
		"%{ddd}":                      "has ddd inside",
		"%{'T}":                       "never closed",
		"%{YYYY-MM-dd}":               "write yyyy",
		"%{YYYY}/x/%{MM}":             "write yyyy",
		"%{YYYY}":                     "write yyyy",
		"%{YYYY-ww}/%{dd}":            "write yyyy",
		"%{yyyy}/%{ww}":               "write YYYY",
		"%{yyyy-MM}/%{DD}":            "write dd",
		"%{yyyy-mm-dd}":               "the month is MM",
		"%{yyyy-MM-dd}/%{hh}":         "write HH",
		"%{yyyyMMdd-HHMM}":            "after the hour",
		"%{queue}":                    "letter by letter",
		"%{yyyy]}":                    "no [",
		"a\nb":                        "control character",
		strings.Repeat("a", 1025):     "no room for a name",
		strings.Repeat("%{MMMM}", 99): "no room for a name",
	} {
		if _, err := ParseTimePrefix(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}

func TestAPrefixDoesNotCoverItsNeighbours(t *testing.T) {
	prefix, _ := ParseTimePrefix("dlq.%{yyyy}/orders")
	for key, want := range map[string]bool{
		"dlq.1999/orders/a": true, "dlq.1999/orders/older/a": true,
		"dlq.1999/orders-eu/a": false, "dlq.1999/payments/orders/a": false, "dlq-1999/orders/a": false, "dlq.eu/orders/a": false,
	} {
		if prefix.Prefixes().MatchString(key) != want {
			t.Errorf("Covers(%q) = %t", key, !want)
		}
	}
}

func FuzzParseTimePrefix(f *testing.F) {
	f.Add("dlq/%{yyyy}/%{MM}/%{dd}")
	f.Add("%{[YYYY]-'W'ww''é}x")
	f.Fuzz(func(t *testing.T, text string) {
		prefix, err := ParseTimePrefix(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "has ") && !strings.HasPrefix(err.Error(), "is ") {
				t.Errorf("%q does not read on from a name", err)
			}
			return
		}
		got := prefix.Fill(Values{Time: monday})
		if !strings.HasPrefix(got, prefix.Fixed()) || !prefix.Prefixes().MatchString(got+"name") || text != "" && !strings.HasSuffix(got, "/") {
			t.Errorf("%q gives %q, from the fixed part %q", text, got, prefix.Fixed())
		}
	})
}
