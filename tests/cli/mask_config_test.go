package cli_test

import (
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestMistakesInAMaskStopTheCommand(t *testing.T) {
	t.Parallel()
	const shortKey = "too-short"
	s := harness.Embedded(t)
	config := harness.WriteConfig(t, "maskKey: "+shortKey+"\nbindings:\n  - queueUrl: orders\n    mask:\n      card: hide\nsink: sqs:copies\n")
	for _, command := range []string{"capture", "validate"} {
		stderr := s.SourceSQS(command, "--config", config).Run(t).WantStatus(2).Stderr
		harness.WantText(t, stderr, ":1: maskKey must have 16", ":5: bindings[0].mask.card must be drop or hash", ":6: sink.url forwards")
		if strings.Contains(stderr, shortKey) {
			t.Errorf("the key is in %s", stderr)
		}
	}
}
