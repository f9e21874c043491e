package discover_test

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/discover"
	"source-sqs/spec"
)

func TestKeysUnderWhichPartsCollideAreRefused(t *testing.T) {
	const url = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"
	split := spec.Binding{QueueURL: url, Split: "lines"}
	keyed := spec.Binding{QueueURL: url, Split: "lines", Key: ".id"}
	fifo := spec.Binding{QueueURL: url + ".fifo", Unwrap: []spec.Wrapper{spec.WrapperS3Event}}
	const byPart = "/_meta/messageId, /_meta/part"
	for _, c := range []struct {
		binding   spec.Binding
		key, hint string
	}{
		{spec.Binding{QueueURL: url, Filter: ".a"}, "/_meta/messageId", ""},
		{split, "/_meta/messageId", byPart},
		{split, "/_meta/part", byPart},
		{split, "/_meta/queueUrl /_meta/part", byPart},
		{split, "/_meta/parent/id /_meta/time", byPart},
		{split, "/_meta/key", byPart},
		{split, "/_meta/part /_meta/messageId", ""},
		{split, "/_meta/messageId /id", ""},
		{keyed, "/_meta/messageId", "/_meta/key"},
		{keyed, "/_meta/key", ""},
		{fifo, "/_meta/messageGroupId /_meta/sequenceNumber", "/_meta/messageGroupId, /_meta/sequenceNumber, /_meta/part"},
		{fifo, "/_meta/s3/key", "/_meta/messageGroupId, /_meta/sequenceNumber, /_meta/part"},
		{fifo, "/_meta/s3/key /_meta/part", ""},
	} {
		err := discover.CheckKey(c.binding, strings.Fields(c.key))
		if (err == nil) != (c.hint == "") || err != nil && !strings.Contains(err.Error(), fmt.Sprintf("use the key [%s]", c.hint)) {
			t.Errorf("%+v under %s: got %v, want the hint %q", c.binding, c.key, err, c.hint)
		}
	}
}
