package retry

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
)

// OnlyForClock is the SDK retryer of a caller that makes its own retries. It repeats only a call that was refused
// because this machine's clock is wrong, which the SDK then signs with the server's time.
func OnlyForClock() aws.Retryer {
	return sdkretry.NewStandard(func(o *sdkretry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = 2, ratelimit.None
		o.Retryables = []sdkretry.IsErrorRetryable{sdkretry.RetryableError{}} // as the SDK marks such a refusal
		o.Backoff = sdkretry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
	})
}
