package destinations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
	sqssink "source-sqs/internal/sink/sqs"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// homeQueue stands for the queue that each message came from.
const homeQueue = "%{queue}"

// SendsHome reports whether the sink is sqs:%{queue}.
func (t Target) SendsHome() bool { return t.Kind == "sqs" && t.Address.Resource == homeQueue }

func sqsRow() Row {
	return Row{
		Kind: "sqs", Syntax: "sqs:QUEUE", Completion: "sqs:",
		schemes: []string{"sqs"},
		options: strings.Fields(batchOptions + signingOptions + "endpoint"),
		parse:   parseSQS,

		takesRaw: true, rawByDefault: true,
		check: func(t Target, report func(field, text string)) {
			if strings.ContainsAny(t.Address.Resource, "{}") && !t.SendsHome() {
				report("url", "has a placeholder that a queue cannot take: name a queue or, for a replay to send each message to the queue that it came from, write sqs:"+homeQueue)
			} else if err := sqsmodel.CheckQueue(t.Address.Resource); err != nil && !t.SendsHome() {
				report("url", err.Error())
			} else if named := sqsmodel.RegionOf(t.Address.Resource); named != "" && cmp.Or(t.Config.Region, named) != named {
				report("region", "is not the region that the queue's URL or ARN names: remove it")
			}
		},
		allow: func(t Target, set *policy.Set) error {
			return set.AllowQueue(t.statement, t.Address.Resource, t.Config.Access, "sqs:SendMessage")
		},
		Open: openSQS,
	}
}

func parseSQS(text string) (object.Address, error) {
	_, queue, _ := strings.Cut(text, ":")
	queue = strings.TrimPrefix(queue, "//")
	switch parsed, err := url.Parse(queue); {
	case queue == "":
		return object.Address{}, errors.New("must name a queue, as in sqs:QUEUE")
	case strings.Contains(queue, "@"):
		return object.Address{}, errors.New("has a user name or password: remove it")
	case err == nil && !validPort(parsed):
		return object.Address{}, errPort
	}
	return object.Address{Name: "sqs:" + queue, Resource: queue}, nil
}

func openSQS(ctx context.Context, t Target, env Env) (sink.Destination, error) {
	if t.SendsHome() && !env.Copies {
		return nil, UsageError{errors.New("the sink sqs:%{queue} is only for replay and dlq replay, since here its messages would loop forever: name a queue")}
	}
	access := t.Config.Access
	access.Region = cmp.Or(sqsmodel.RegionOf(t.Address.Resource), access.Region)
	account, err := env.Account(ctx, cmp.Or(access.Region, connect.DefaultRegion))
	if err != nil {
		return nil, err
	}
	client := account.SQS(access)
	if t.SendsHome() {
		return openHome(ctx, t, env, client)
	}
	queueURL, err := sqsapi.ResolveTarget(ctx, client, t.Address.Resource)
	if err != nil {
		return nil, fmt.Errorf("finding the sink's queue: %w", err)
	}
	for _, source := range env.Sources {
		if sqsmodel.Identify(source.QueueURL).Name != sqsmodel.QueueName(queueURL) {
			continue
		}
		sourceClient, err := env.ClientFor(ctx, source)
		if err != nil {
			return nil, err
		}
		if sqssink.SameQueue(ctx, sourceClient, source.QueueURL, client, queueURL) {
			return nil, UsageError{fmt.Errorf("the sink %s is also a source, so its messages would loop forever: choose another queue", queueURL)}
		}
	}
	if env.Copies && sqsmodel.IsFIFO(queueURL) {
		env.Log.Infof("%s is a FIFO queue, so SQS drops each message that an earlier replay sent to it in the last five minutes", sqsmodel.QueueName(queueURL))
	}
	if !t.Raw() {
		return sqssink.NewForDocuments(client, queueURL), nil
	}
	return sqssink.New(client, queueURL), nil
}

// openHome reaches each queue as its binding does, unless the sink has a region, role or endpoint of its own.
func openHome(ctx context.Context, t Target, env Env, client *sqs.Client) (sink.Destination, error) {
	if t.Config.Access != (connect.Access{}) {
		return sqssink.NewHome(func(r *sink.Record) (*sqs.Client, string, error) {
			return client, sqsmodel.QueueName(r.QueueURL), nil
		}, !t.Raw()), nil
	}
	clients := map[connect.Access]*sqs.Client{{}: client}
	for _, b := range env.Bindings {
		if access := config.AccessOf(b); clients[access] == nil {
			own, err := env.ClientFor(ctx, b)
			if err != nil {
				return nil, err
			}
			clients[access] = own
		}
	}
	return sqssink.NewHome(func(r *sink.Record) (*sqs.Client, string, error) {
		b, err := config.FindBinding(env.Bindings, r.QueueURL, r.Name)
		if b.Name != "" { // another queue may have its queue's name
			return clients[config.AccessOf(b)], b.QueueURL, nil
		}
		return clients[config.AccessOf(b)], sqsmodel.QueueName(r.QueueURL), err
	}, !t.Raw()), nil
}

// RoutedSQS returns a sink that sends each message, as it was received, to the queue that route gives.
func RoutedSQS(client *sqs.Client, route sqssink.Route) Target {
	row := sqsRow()
	row.Open = func(context.Context, Target, Env) (sink.Destination, error) {
		return sqssink.NewRouted(client, route), nil
	}
	return Target{Row: row, Name: string(row.Kind), Address: object.Address{Name: "sqs"}}
}
