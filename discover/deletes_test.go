package discover_test

import (
	"testing"

	"source-sqs/discover"
	"source-sqs/spec"
)

func TestDeletesNeedAKeyThatChangesShare(t *testing.T) {
	binding := spec.Binding{QueueURL: "http://127.0.0.1/0/changes", Key: ".id", DeleteWhen: ".gone"}
	for pointer, suits := range map[string]bool{"/_meta/key": true, "/id": true, "/_meta/messageId": false, "/_meta/sequenceNumber": false} {
		if err := discover.CheckKey(binding, []string{pointer}); (err == nil) != suits {
			t.Errorf("%s gave %v", pointer, err)
		}
	}
}
