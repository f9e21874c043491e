package sinkurl

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"

	"source-sqs/internal/sqs/queueurl"
)

// ErrQueueURL reads on from the name of the flag or field.
var ErrQueueURL = errors.New("is an SQS queue and not a webhook: to forward messages to it, put sqs: before it, as in sqs:https://HOST/ACCOUNT/QUEUE or sqs:QUEUE")

// emulatorAccount is the account in the queue URLs of local SQS servers.
const emulatorAccount = "000000000000"

var accountID = regexp.MustCompile(`^\d{12}$`)

// queueAt reads an HTTP URL as a queue's. The zero Queue means that it cannot be one.
func queueAt(server *url.URL) queueurl.Queue {
	queue, _ := queueurl.Parse(server.Scheme + "://" + server.Host + strings.TrimSuffix(server.EscapedPath(), "/"))
	return queue
}

// isQueue reports whether the URL is a queue's beyond doubt, by its host or its account.
func isQueue(server *url.URL) bool {
	queue := queueAt(server)
	return queue.Region != "" && queue.Account != "" || queue.Account == emulatorAccount
}

// resemblesQueue reports whether a webhook's path has the form of a queue's, /ACCOUNT/NAME.
func (a Address) resemblesQueue() bool {
	return a.Kind == HTTP && accountID.MatchString(queueAt(a.Server).Account)
}

// Beside reports whether a webhook's URL differs from a queue's in nothing but the queue's name.
func (a Address) Beside(queueURL string) bool {
	if a.Kind != HTTP {
		return false
	}
	queue := queueAt(a.Server)
	return queue.Account != "" && path.Dir(queue.URL) == path.Dir(queueURL)
}
