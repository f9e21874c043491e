package capture

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

// committingSink commits each item as it arrives.
type committingSink struct{}

func (committingSink) Write(_ context.Context, items []Item) error {
	for _, item := range items {
		item.Receipt.Commit()
	}
	return nil
}
func (committingSink) Flush()                      {}
func (committingSink) Done() <-chan struct{}       { return nil }
func (committingSink) Close(context.Context) error { return nil }

func TestARegionThatHangsDoesNotSlowAnother(t *testing.T) {
	for _, hanging := range []string{"GetQueueAttributes", "ReceiveMessage", "DeleteMessageBatch"} {
		synctest.Test(t, func(t *testing.T) {
			const messages = 500
			servers, clients := map[string]*localsqs.Server{}, map[string]*sqs.Client{}
			for _, region := range []string{"eu-west-1", "us-east-1"} {
				servers[region] = localsqs.New(localsqs.Options{Region: region})
				clients[region] = servers[region].Client()
				t.Cleanup(servers[region].Close)
			}
			var bindings []spec.Binding
			add := func(region, name string) spec.Binding {
				url, err := servers[region].CreateQueue(name, nil)
				for i := 0; i < messages && err == nil; i++ {
					err = servers[region].Send(name, localsqs.Message{Body: "{}"})
				}
				if err != nil {
					t.Fatal(err)
				}
				return spec.Binding{QueueURL: url, Region: region}
			}
			for name := range strings.SplitSeq("abcdef", "") {
				bindings = append(bindings, add("eu-west-1", name))
			}
			healthy := add("us-east-1", "healthy")
			servers["eu-west-1"].Intercept(func(call localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: call.Action == hanging} })

			limits := capacity.For(64<<20, 32)
			limits.Held = 200
			engine := New(nil, committingSink{}, Options{
				Bindings: append(bindings, healthy), Limits: &limits, ClientFor: func(b spec.Binding) *sqs.Client { return clients[b.Region] },
			})
			ctx, stop := context.WithCancel(t.Context())
			result := make(chan error)
			go func() { result <- engine.Run(ctx) }()
			time.Sleep(5 * time.Second) // of the virtual clock, on which no call has timed out yet
			if deleted := engine.Stats()[len(bindings)].Deleted; deleted != messages {
				t.Errorf("while %s hangs in another region, %d of %d messages were deleted", hanging, deleted, messages)
			}
			stop()
			if err := <-result; err != nil {
				t.Error(err)
			}
		})
	}
}
