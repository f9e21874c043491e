package stage

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/spec"
)

func TestAMaskedNameThatMatchesNothingIsReportedOnce(t *testing.T) {
	for _, c := range []struct {
		early                bool
		documents, beforeEnd int
		want                 string
	}{
		{true, 1, 0, "no field:"},
		{true, unmatchedDocuments + 1, 1, "no field so far:"},
		{false, unmatchedDocuments + 1, 0, "no field:"},
	} {
		log, logged := test.NewNullLogger()
		s := bind(t, Options{Log: log}, spec.Binding{Mask: dropping("card email phone?")})
		if c.early {
			s.runner.WarnOfMasksEarly()
		}
		for range c.documents {
			outputs(t, s, withBody(`{"discarded":2,"card 4111111111111111":3,"email":4}`))
		}
		if got := len(logged.Entries); got != c.beforeEnd {
			t.Errorf("%+v: %d warnings before the end", c, got)
		}
		s.WarnOfMasks()
		if len(logged.Entries) != 1 || !strings.Contains(logged.LastEntry().Message, `"card" has matched `+c.want) {
			t.Errorf("%+v: %v", c, logged.Entries)
		}
	}
}
