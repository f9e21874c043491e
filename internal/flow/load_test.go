package flow

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/flow/protocol"
)

func TestMistakesInStagesAreReportedTogether(t *testing.T) {
	var c protocol.CaptureSpec
	if err := json.Unmarshal([]byte(`{
		"config": {"region": "us-east-1", "credentials": {"aws_access_key_id": "a", "aws_secret_access_key": "b"}},
		"bindings": [{"resourceConfig": {
			"queueUrl": "http://127.0.0.1/123456789012/orders",
			"mask": {"card": "DROP", "email": "hash"}, "key": ".card", "filter": ".a ==", "split": "rows"
		}}, {"resourceConfig": {"queueUrl": "http://127.0.0.1/123456789012/other", "key": "\"id\""}}]}`), &c); err != nil {
		t.Fatal(err)
	}
	_, _, err := load(&c, logrus.New())
	for _, want := range []string{"bindings[0]: invalid binding: ", "mask needs maskKey", `key reads "card"`, "; filter ", "split must be", "key is a constant"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
