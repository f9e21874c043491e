package cli

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/connect"
	"source-sqs/internal/queueurl"
	"source-sqs/spec"
)

const concurrentLookups = 16

// An account is what the flags say of where the queues are, and how to sign in.
type account struct {
	endpoint spec.Endpoint
	profile  string
}

// addAccountFlags gives a command the flags of all those that call SQS.
func addAccountFlags(cmd *cobra.Command) *account {
	acc, flags := &account{}, cmd.Flags()
	flags.StringVar(&acc.endpoint.Region, "region", "", "the queues' `REGION` (default: AWS_REGION, the profile's, or a queue URL's)")
	flags.StringVar(&acc.endpoint.Advanced.Endpoint, "endpoint", "", "the `URL` of an SQS-compatible server (default: AWS_ENDPOINT_URL, or AWS)")
	flags.StringVar(&acc.profile, "profile", "", "the `NAME` of an AWS profile (default: AWS_PROFILE)")
	return acc
}

// client connects to SQS. If no region is configured, it is the first that one of the queues names.
func (acc *account) client(ctx context.Context, queues ...string) (*sqs.Client, error) {
	endpoint := acc.endpoint
	var mistake error
	endpoint.Advanced.Check(func(field, text string) { mistake = usagef("--%s %s", field, text) })
	if mistake != nil {
		return nil, mistake
	}
	cfg, err := connect.Ambient(ctx, endpoint, acc.profile)
	for _, queue := range queues {
		if err != nil && endpoint.Region == "" {
			if endpoint.Region = queueurl.RegionOf(queue); endpoint.Region != "" {
				cfg, err = connect.Ambient(ctx, endpoint, acc.profile)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return connect.SQS(cfg), nil
}

// bind makes a binding of each queue, given by name, URL or ARN.
func bind(ctx context.Context, client *sqs.Client, queues []string) ([]spec.Binding, error) {
	bindings := make([]spec.Binding, len(queues))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrentLookups)
	for i, queue := range queues {
		lookups.Go(func() (err error) {
			bindings[i].QueueURL, err = queueurl.Resolve(ctx, client, queue)
			return err
		})
	}
	return bindings, lookups.Wait()
}
