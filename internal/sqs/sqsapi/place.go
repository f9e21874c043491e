package sqsapi

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsmodel"
)

// CheckPlace fails if the server answered for a queue of the same name in another region or account than the one named.
// SQS ignores the host in a queue's URL, and some other servers ignore the account too.
func (q Queue) CheckPlace(named sqsmodel.Queue) error {
	return checkPlace(named, sqsmodel.Identify(q.Attributes["QueueArn"]))
}

// checkPlace compares only what has AWS's form, since other servers spell a place differently in a URL and an ARN.
func checkPlace(named, served sqsmodel.Queue) error {
	refuse := func(kind, wanted, got string) error {
		return fmt.Errorf("queue %s is in %s %s, but the endpoint answers for the queue of that name in %[2]s %[4]s: use an endpoint that serves %[3]s, or give only the queue's name",
			named.Name, kind, wanted, got)
	}
	switch {
	case named.Region != served.Region && sqsmodel.ValidRegion(named.Region) && sqsmodel.ValidRegion(served.Region):
		return refuse("region", named.Region, served.Region)
	case named.Account != served.Account && sqsmodel.ValidAccount(named.Account) && sqsmodel.ValidAccount(served.Account):
		return refuse("account", named.Account, served.Account)
	}
	return nil
}

// askPlace checks where the queue at a URL is, if the client has a custom endpoint.
// A server that refuses to describe the queue is left to refuse the calls that follow.
func askPlace(ctx context.Context, client *sqs.Client, named sqsmodel.Queue, url string) error {
	if client.Options().BaseEndpoint == nil || !sqsmodel.ValidRegion(named.Region) && !sqsmodel.ValidAccount(named.Account) {
		return nil
	}
	found, err := Inspect(ctx, client, url)
	if err != nil && !awserr.Permanent(err) {
		return err
	}
	return found.CheckPlace(named)
}

// WrongRegion is the error for a queue that is not in the region of the client.
func WrongRegion(queue, region string) error {
	return fmt.Errorf("queue %s is in region %s, but the configured region is %s: set region to %[2]s, or give the queue a capture of its own",
		queue, sqsmodel.RegionOf(queue), region)
}
