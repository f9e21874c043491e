package oncall_test

import (
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestAMistypedMaskLeaksThroughNoCommand(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"capture orders --drain --sink DIR --dlq DIR-letters", "peek orders", "redrive orders --to DIR", "replay ARCHIVE --sink DIR --stages skip"} {
		t.Run(strings.Fields(command)[0], func(t *testing.T) {
			t.Parallel()
			q, dir, archived := harness.Embedded(t).CreateQueue("orders"), t.TempDir(), "file:"+t.TempDir()
			archive(q.SendNumbered(`"email":"sekrit"`), archived, "UNUSED=", "")
			q.SendNumbered(`"email":"sekrit"`)
			args := strings.Fields(strings.NewReplacer("DIR", "file:"+dir+"/out", "ARCHIVE", archived).Replace(command))
			config := harness.WriteConfig(t, "bindings: [{queueUrl: %q, mask: {emial: drop}}]", q.URL)

			result := q.SourceSQS(append(args, "--config", config)...).Run(t)

			harness.WantText(t, result.Stdout+result.Stderr, "emial?")
			if files, _ := filepath.Glob(dir + "/*/*"); len(files) > 0 || strings.Contains(result.Stdout+result.Stderr, "sekrit") {
				t.Errorf("it wrote %q, and printed:\n%s%s", files, result.Stdout, result.Stderr)
			}
			if left := q.Depth(); left.Visible+left.Hidden != 1 {
				t.Errorf("the queue holds %+v", left)
			}
		})
	}
}
