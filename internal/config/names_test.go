package config_test

import (
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

func TestFindBindingTellsQueuesOfOneNameApart(t *testing.T) {
	const own, partner = "https://sqs.us-east-1.amazonaws.com/123456789012/orders", "https://sqs.us-east-1.amazonaws.com/210987654321/orders"
	named := spec.Binding{QueueURL: partner, Name: "partner", Key: ".named"}
	for _, other := range []spec.Binding{{QueueURL: own, Key: ".other"}, {QueuePrefix: "ord", Key: ".other"}} {
		for _, c := range []struct{ url, name, want string }{
			{partner, "partner", ".named"},
			{own, "partner", ".named"}, // the binding was moved to another queue
			{partner, "", ".named"},    // stored before the binding had its name
			{own, "", ".other"},
		} {
			if got, err := config.FindBinding([]spec.Binding{other, named}, c.url, c.name); err != nil || got.Key != c.want {
				t.Errorf("beside %+v, %+v found %q, %v", other, c, got.Key, err)
			}
		}
	}
}

func TestFlowRefusesAName(t *testing.T) {
	_, err := spec.ParseBinding([]byte(`{"queueUrl": "https://sqs.us-east-1.amazonaws.com/123456789012/orders", "name": "eu"}`))
	if err == nil || !strings.Contains(err.Error(), "does not work in a Flow binding") {
		t.Errorf("got %v", err)
	}
}
