package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A topicCache remembers which topics exist. The client waits for any topic that it is given,
// and keeps it for good, so names that come from messages are looked up before they reach it.
type topicCache struct {
	usable sync.Map // the names are its keys
}

// lookUpNew is lookUp for those of the records' topics that are not known to be usable.
func (c *topicCache) lookUpNew(ctx context.Context, client *kgo.Client, records []*kgo.Record) (unusable map[string]error, err error) {
	unknown := map[string]bool{}
	for _, r := range records {
		if _, ok := c.usable.Load(r.Topic); !ok {
			unknown[r.Topic] = true
		}
	}
	if len(unknown) == 0 {
		return map[string]error{}, nil
	}
	return c.lookUp(ctx, client, slices.Collect(maps.Keys(unknown)))
}

// lookUp asks a broker about the topics, and returns the errors of those that cannot be written to. It creates none.
func (c *topicCache) lookUp(ctx context.Context, client *kgo.Client, topics []string) (unusable map[string]error, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.IncludeTopicAuthorizedOperations = true
	request.Topics = make([]kmsg.MetadataRequestTopic, len(topics)) // nil would ask for all
	for i := range topics {
		request.Topics[i].Topic = &topics[i]
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	unusable = map[string]error{}
	for _, topic := range response.Topics {
		switch {
		case topic.Topic == nil:
		case topic.ErrorCode != 0:
			unusable[*topic.Topic] = kerr.ErrorForCode(topic.ErrorCode)
		case deniesWrites(topic.AuthorizedOperations):
			unusable[*topic.Topic] = kerr.TopicAuthorizationFailed
		default:
			c.usable.Store(*topic.Topic, true)
		}
	}
	return unusable, nil
}

// deniesWrites reads a bit set of allowed operations, which is not positive if the broker does not report them.
func deniesWrites(operations int32) bool {
	return operations > 0 && operations&(1<<kmsg.ACLOperationWrite|1<<kmsg.ACLOperationAll) == 0
}

func (c *topicCache) forget(topic string) { c.usable.Delete(topic) }
