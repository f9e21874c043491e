package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// clients has one client of each service for each region and role. It is safe for concurrent use.
type clients struct {
	account connect.Account

	mu       sync.Mutex
	byAccess map[connect.Access]clientPair
}

// The clients of a pair share their role's keys.
type clientPair struct {
	sqs *sqs.Client
	s3  *s3.Client
}

func (c *clients) of(b spec.Binding) clientPair {
	access := config.AccessOf(b)
	access.Region = cmp.Or(access.Region, c.account.Config.Region)
	c.mu.Lock()
	defer c.mu.Unlock()
	pair, known := c.byAccess[access]
	if !known {
		account := connect.Account{Config: c.account.With(access), Endpoint: c.account.Endpoint}
		pair = clientPair{connect.SQS(account.Config), account.Payloads()}
		c.byAccess[access] = pair
	}
	return pair
}

func (c *clients) queues(b spec.Binding) *sqs.Client  { return c.of(b).sqs }
func (c *clients) payloads(b spec.Binding) *s3.Client { return c.of(b).s3 }

// loadClients loads the AWS credentials on its first call. It uses region only if neither the settings nor a queue name one.
func (p *Pipeline) loadClients(ctx context.Context, region string) (*clients, error) {
	if p.clients == nil {
		account, err := p.loadAccount(ctx, cmp.Or(p.QueuesRegion(), region))
		if err != nil {
			return nil, err
		}
		p.clients = &clients{account: account, byAccess: map[connect.Access]clientPair{}}
	}
	return p.clients, nil
}

// Client connects to SQS with the default region and credentials.
func (p *Pipeline) Client(ctx context.Context) (*sqs.Client, error) {
	return p.ClientFor(ctx, spec.Binding{})
}

// ClientFor connects to SQS in a binding's region, with its role.
func (p *Pipeline) ClientFor(ctx context.Context, b spec.Binding) (*sqs.Client, error) {
	c, err := p.loadClients(ctx, "")
	if err != nil {
		return nil, err
	}
	client := c.queues(b)
	options := client.Options()
	if options.BaseEndpoint != nil && options.Region != c.account.Config.Region {
		if served := sqsmodel.RegionOf(*options.BaseEndpoint + "/account/queue"); served != "" && served != options.Region && connect.IsAWS(*options.BaseEndpoint) {
			return nil, fmt.Errorf("queue %s is in region %s, but the endpoint serves only %s: remove the endpoint, or give the queue a capture of its own",
				describe(b), options.Region, served)
		}
	}
	return client, nil
}

// QueuesRegion is the default region if no setting gives one: the first that a queue's URL or ARN names, or else a binding's region.
func (p *Pipeline) QueuesRegion() string {
	var named, own string
	for _, b := range p.Bindings {
		named, own = cmp.Or(named, sqsmodel.RegionOf(b.QueueURL)), cmp.Or(own, b.Region)
	}
	return cmp.Or(named, own)
}

// checkDefaultRegion refuses to guess the region of a binding from others that disagree, or that have one of their own.
func (p *Pipeline) checkDefaultRegion() error {
	i := slices.IndexFunc(p.Bindings, func(b spec.Binding) bool { return b.QueueRegion() == "" })
	region := p.QueuesRegion()
	if i < 0 || !p.regionInferred || !slices.ContainsFunc(p.Bindings, func(b spec.Binding) bool {
		return b.Region != "" || cmp.Or(b.QueueRegion(), region) != region
	}) {
		return nil
	}
	return fmt.Errorf("the region of %s is not known: give its binding a region, or set a default with region, --region or AWS_REGION", describe(p.Bindings[i]))
}

// describe names a binding's queue, or its prefix.
func describe(b spec.Binding) string {
	if isPrefix(b) {
		return b.QueuePrefix + "*"
	}
	return sqsmodel.QueueName(b.QueueURL)
}
