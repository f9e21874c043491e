package destinations

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

func TestASinkWithDedupeNeedsItsOwnLocation(t *testing.T) {
	for _, c := range []struct {
		first, second spec.Secret
		refused       bool
	}{
		{"file:lake", "file:./lake/", true},
		{"s3://lake/a", "s3://lake/a/", true},
		{"file:lake/a", "file:lake/b", false},
		{"s3://one/a", "s3://two/a", false},
	} {
		problems := Check(config.File{Sinks: []config.Sink{{URL: c.first, Dedupe: true}, {URL: c.second}}})
		if refused := strings.Contains(fmt.Sprint(problems), "its own folder or prefix"); refused != c.refused {
			t.Errorf("%s and %s give %v", c.first, c.second, problems)
		}
	}
}

func TestDedupeRefusesAnArchiveStorageClass(t *testing.T) {
	c := config.Sink{URL: "s3://lake/a", Dedupe: true}
	c.StorageClass = "DEEP_ARCHIVE"
	if problems := Check(config.File{Sink: c}); !strings.Contains(fmt.Sprint(problems), "lifecycle rule") {
		t.Errorf("got %v", problems)
	}
}
