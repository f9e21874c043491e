package pipeline

import (
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// claims keep two places from taking one queue. They are safe for concurrent use.
type claims struct {
	owners sync.Map // a *sqs.Client for each sqsmodel.Queue
}

// take claims queues, whose URLs are resolved, for the place that has the client. Nil claims allow anything.
func (c *claims) take(client *sqs.Client, bindings ...spec.Binding) error {
	if c == nil {
		return nil
	}
	for _, b := range bindings {
		named := sqsmodel.Identify(b.QueueURL)
		queue := sqsmodel.Queue{Name: named.Name, Account: named.Account, Region: client.Options().Region}
		if owner, _ := c.owners.LoadOrStore(queue, client); owner != client {
			return fmt.Errorf("queue %s is in two bindings with different roles, which would split its messages between them: remove one", b.QueueURL)
		}
	}
	return nil
}
