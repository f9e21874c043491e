package destinations

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// emulatorAccount is the account in the queue URLs of local SQS servers.
const emulatorAccount = "000000000000"

var (
	accountID   = regexp.MustCompile(`^\d{12}$`)
	errQueueURL = errors.New("is an SQS queue and not a webhook: to forward messages to it, put sqs: before it, as in sqs:https://HOST/ACCOUNT/QUEUE or sqs:QUEUE")
)

func webhookRow() Row {
	return Row{
		Kind: "http", Syntax: "http(s)://HOST/PATH", Completion: "https://",
		schemes: []string{"http", "https"},
		options: strings.Fields("body oauth2 " + batchOptions + httpOptions),
		parse:   parseWebhook,
		check:   checkAuthorization,
		warnings: func(a object.Address) []string {
			warnings := template.URLPart{Text: a.Server.Path + "?" + a.Server.RawQuery, HasQuery: true}.Warnings()
			if accountID.MatchString(asQueue(a.Server).Account) {
				warnings = append(warnings, "looks like an SQS queue's, but is used as a webhook: if it is a queue, put sqs: before it")
			}
			return warnings
		},
		Open: func(_ context.Context, t Target, env Env) (sink.Destination, error) {
			// A URL that differs from a source's only in the queue's name is a queue too.
			queue := asQueue(t.Address.Server)
			if queue.Account != "" && slices.ContainsFunc(env.Sources, func(b spec.Binding) bool { return path.Dir(b.QueueURL) == path.Dir(queue.URL) }) {
				return nil, UsageError{fmt.Errorf("--sink %w", errQueueURL)}
			}
			return httpsink.NewWebhook(t.Address.Server, t.Config), nil
		},
	}
}

func parseWebhook(text string) (object.Address, error) {
	server, err := parseServer(text)
	if err != nil {
		return object.Address{}, err
	}
	if queue := asQueue(server); queue.Region != "" && queue.Account != "" || queue.Account == emulatorAccount {
		return object.Address{}, errQueueURL
	}
	// The name leaves out the path and the query, since they are often a webhook's secret.
	return object.Address{Name: server.Scheme + "://" + server.Host, Server: server}, nil
}

// asQueue parses an HTTP URL as a queue's. It returns the zero Queue if it cannot be one.
func asQueue(server *url.URL) sqsmodel.Queue {
	queue, _ := sqsmodel.ParseURL(server.Scheme + "://" + server.Host + strings.TrimSuffix(server.EscapedPath(), "/"))
	return queue
}
