package jq

import (
	"regexp"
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
