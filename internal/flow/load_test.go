package flow

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
)

func TestMistakesInStagesAreReportedTogether(t *testing.T) {
	var c captureSpec
	if err := json.Unmarshal([]byte(`{
		"config": {"region": "us-east-1", "credentials": {"aws_access_key_id": "a", "aws_secret_access_key": "b"}},
		"bindings": [{"resourceConfig": {
			"queueUrl": "http://127.0.0.1/123456789012/orders",
			"mask": {"card": "DROP", "email": "hash"}, "key": ".card", "filter": ".a ==", "split": "rows"
		}}]}`), &c); err != nil {
		t.Fatal(err)
	}
	_, _, err := c.load(logrus.New())
	for _, want := range []string{"bindings[0]: invalid binding: ", "mask needs maskKey", `key reads "card"`, "; filter ", "split must be"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
