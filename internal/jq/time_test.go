package jq

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestTheSuggestedStrptimeReadsAnAmbiguousDate(t *testing.T) {
	suggestion := regexp.MustCompile(`strptime\("[^"]+"\) \| \w+`)
	for text, clock := range map[string]string{
		"01/02/2027": "00:00:00", "1.2.27": "00:00:00", "01-02-2027 09:30": "09:30:00", "1/2/2027, 9:30:15 PM": "21:30:15",
		"01/02/2027 09:30:15.25": "09:30:15.25", "01/02/2027 09:30:15 +0200": "07:30:15", "01/02/2027T09:30:15Z": "09:30:15",
	} {
		document := `{"at":"` + text + `","_meta":{"messageId":"m"}}`
		_, err := apply(t, Source{Time: ".at"}, document)
		if err == nil || len(suggestion.FindAllString(err.Error(), -1)) != 2 {
			t.Fatalf("%s gives %v, want two suggestions", text, err)
		}
		for i, expression := range suggestion.FindAllString(err.Error(), -1) {
			want := []string{"2027-02-01T", "2027-01-02T"}[i] + clock + "Z"
			if result, err := apply(t, Source{Time: ".at | " + expression}, document); err != nil || result.Time.Format(time.RFC3339Nano) != want {
				t.Errorf("%s of %s gives %v, %v; want %s", expression, text, result.Time, err, want)
			}
		}
	}
}

func TestStrptimeDoesNotGuess(t *testing.T) {
	const zoned = `strptime("%F %R %Z")`
	for _, test := range []struct{ text, expression, want string }{
		{"31/02/2027", `strptime("%d/%m/%Y")`, "does not exist"},
		{"Feb 29 2027", `strptime("%b %e %Y")`, "does not exist"},
		{"2027-366", `strptime("%Y-%j")`, "does not exist"},
		{"2027-04-31T00:00:00Z", `fromdate`, "does not exist"},
		{"02/01/27", `strptime("%d/%m/%Y")`, "read two with %y"},
		{"27-01-02", `strptime("%F")`, "read two with %y"},
		{"2027-01-02 10:30 EST", zoned, "zone name"},
		{"soon", zoned, "does not match"},
		{"29/2/2028", `strptime("%d/%m/%Y")`, "2028-02-29T00:00:00Z"},
		{"2028-366", `strptime("%Y-%j")`, "2028-12-31T00:00:00Z"},
		{"2027-W05-7", `strptime("%G-W%V-%u")`, "2027-02-07T00:00:00Z"},
		{"1803857400 +0200", `strptime("%s %z")`, "2027-02-28T23:30:00Z"},
		{"2027-02-28T23:30:00-0500", `fromdate`, "2027-03-01T04:30:00Z"},
		{"02/01/27", `(strptime("%d/%m/%Y")? // strptime("%d/%m/%y"))`, "2027-01-02T00:00:00Z"},
		{"2027-01-02 10:30 UTC", zoned, "2027-01-02T10:30:00Z"},
		{"2027-01-02 10:30 GMT", zoned, "2027-01-02T10:30:00Z"},
		{"2027-01-02 10:30 Z", zoned, "2027-01-02T10:30:00Z"},
		{"2027-01-02 10:30 +03", zoned, "2027-01-02T07:30:00Z"},
		{"2027-01-02 10:30 -0500 EST", `strptime("%F %R %z %Z")`, "2027-01-02T15:30:00Z"},
	} {
		result, err := apply(t, Source{Time: ".at | " + test.expression + " | todate"}, `{"at":"`+test.text+`","_meta":{"messageId":"m"}}`)
		got := result.Time.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, test.text) {
			t.Errorf("%s of %s gives %s, want %s", test.expression, test.text, got, test.want)
		}
	}
}
