package harness

import (
	"fmt"
	"testing"

	"source-sqs/tests/kafkatest"
)

func topicStore(t *testing.T) Store {
	cluster := kafkatest.Start(t, "events")
	return Store{
		Options: fmt.Sprintf(`"url":%q`, cluster.URL("events")),
		SetDown: cluster.SetDown,
		Read: func(*Queue) (docs []Doc) {
			for _, record := range cluster.Read("events") {
				docs = append(docs, ParseDoc(t, record.Value))
			}
			return docs
		},
	}
}
