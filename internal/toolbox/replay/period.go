package replay

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
)

// clockSkew is how far a writer's clock may differ from that of SQS, which refuses requests beyond it.
const clockSkew = 15 * time.Minute

// A Period selects by _time. Until itself is excluded, and a zero time is no limit.
type Period struct{ Since, Until time.Time }

func (p Period) has(at time.Time) bool {
	return !at.Before(p.Since) && (p.Until.IsZero() || at.Before(p.Until))
}

func (p Period) overlaps(first, last time.Time) bool {
	return !last.Before(p.Since) && (p.Until.IsZero() || first.Before(p.Until))
}

// excludesPartition reports whether a file's partition shows that none of its documents is in the period.
//
// A partition is that of its documents' _time, or else that of the time of writing, which is no earlier than their _time.
// Only a file that was begun after its partition ended is sure to be of the first kind.
func (p Period) excludesPartition(calendar template.Calendar, file object.Info) bool {
	start, end, known := calendar.Period(file.Key)
	if !known {
		return false
	}
	const stamp = "20060102T150405"
	name := path.Base(file.Key)
	if begun, err := time.Parse(stamp, name[:min(len(name), len(stamp))]); err == nil && begun.After(end.Add(clockSkew)) {
		return !p.Since.Before(end) || !p.Until.IsZero() && !start.Before(p.Until)
	}
	return p.Since.After(end.Add(clockSkew))
}

// excludesMessages reports whether a raw file was last written before the period, so that all its messages were sent before it.
// That says nothing of documents, whose _meta.time can be later than their writing.
func (p Period) excludesMessages(file object.Info) bool {
	return !file.Modified.IsZero() && p.Since.After(file.Modified.Add(clockSkew))
}

// CalendarOf reads the partitions of a file or S3 sink.
func CalendarOf(sink object.Address) template.Calendar {
	location := sink.Prefix
	if sink.Path != "" {
		location = filepath.ToSlash(filepath.Clean(sink.Path))
	}
	partitions, _ := template.ParseStored(strings.TrimSuffix(location, "/")+"/", template.Key) // without one, no partition is skipped
	return partitions.Calendar()
}
