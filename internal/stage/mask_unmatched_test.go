package stage

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/spec"
)

func TestAMaskedNameThatMatchesNothingIsReportedOnce(t *testing.T) {
	for documents, beforeEnd := range map[int]int{1: 0, 99: 0, 100: 1, 250: 1} {
		log, logged := test.NewNullLogger()
		s := bind(t, Options{Log: log}, spec.Binding{Mask: dropping("card email phone?")})
		for range documents {
			outputs(t, s, withBody(`{"discarded":2,"card 4111111111111111":3,"email":4}`))
		}
		if got := len(logged.Entries); got != beforeEnd {
			t.Errorf("%d warnings after %d documents", got, documents)
		}
		s.WarnOfMasks()
		if len(logged.Entries) != 1 || !strings.Contains(logged.LastEntry().Message, `"card" has matched no field:`) {
			t.Errorf("after %d documents: %v", documents, logged.Entries)
		}
	}
}
