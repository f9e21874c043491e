package icebergsink

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
)

func (l *lake) manifests() []iceberg.ManifestFile {
	manifests, err := l.table().Manifests(l.Context(), l.metadata().Current)
	l.must(err)
	return manifests
}

func TestWithoutUpkeepAnAppendMergesManifests(t *testing.T) {
	const commits = 24
	for name, c := range map[string]struct {
		enabled string
		damaged bool
		want    int
	}{
		"after 20":                {"true", false, 5},
		"not if it is turned off": {"false", false, commits},
		"not if one is damaged":   {"true", true, commits},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			r := l.start(config.Sink{Upkeep: new(false)})
			r.commit(0, delivery("first", 1))
			l.update(catalog.Update{Properties: map[string]string{mergeCountProperty: "20", mergeProperty: c.enabled}})
			if c.damaged {
				l.must(os.Truncate(strings.TrimPrefix(l.manifests()[0].FilePath(), "file://"), 10))
			}
			for n := range commits - 1 {
				r.commit(0, delivery(fmt.Sprint(n), 1))
			}
			if got, snapshots := len(l.manifests()), l.metadata().Snapshots; got != c.want || len(snapshots) != commits || snapshots[20].Summary["operation"] != "append" {
				t.Errorf("%d snapshots have %d manifests, want %d", len(snapshots), got, c.want)
			}
			if !c.damaged {
				l.start(config.Sink{}).commit(2, delivery("first", 2), delivery("18", 2))
				l.wantCount(commits)
			}
		})
	}
}
