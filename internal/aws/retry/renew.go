package retry

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"source-sqs/internal/aws/awserr"
)

// FileSource begins the Source of keys from a file, as the SDK words it for a shared credentials file.
const FileSource = "SharedConfigCredentials"

// A Provider gives keys, and renews them on request. It is safe for concurrent use.
type Provider struct {
	source   aws.CredentialsProvider
	renewing sync.Mutex
}

// Renewable returns a Provider for keys, which is keys itself if that is one already.
// Renewal needs keys to have an Invalidate method, as [aws.CredentialsCache] has.
func Renewable(keys aws.CredentialsProvider) *Provider {
	if p, ok := keys.(*Provider); ok {
		return p
	}
	return &Provider{source: keys}
}

// Renew fetches new keys if they might fix the error of a call that was signed with used, and
// reports whether to retry. If many calls fail together, only the first one fetches.
func (p *Provider) Renew(ctx context.Context, used aws.Credentials, refusal error) bool {
	cache, ok := p.source.(interface{ Invalidate() })
	// A role gives new keys every time, so renewing those after any refusal would never end.
	rotated := strings.HasPrefix(used.Source, FileSource) && awserr.WrongKeys(refusal)
	if !ok || !awserr.Expired(refusal) && !rotated {
		return false
	}
	replaced := func() bool {
		keys, err := p.Retrieve(ctx) // an error is left for the next attempt to report
		return err != nil || keys.AccessKeyID != used.AccessKeyID ||
			keys.SecretAccessKey != used.SecretAccessKey || keys.SessionToken != used.SessionToken
	}
	p.renewing.Lock()
	defer p.renewing.Unlock()
	if replaced() {
		return true
	}
	cache.Invalidate()
	return replaced()
}

// usedKeys is the context key under which [Provider.Do] learns what a call was signed with.
// It names the Provider, since getting a role's keys is itself a call, signed by another.
type usedKeys struct{ of *Provider }

// Retrieve returns the current keys.
func (p *Provider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := p.source.Retrieve(ctx)
	if used, ok := ctx.Value(usedKeys{p}).(*aws.Credentials); ok {
		*used = keys
	}
	return keys, err
}

// Do runs call, which must retrieve its keys with the given context. It retries once if the keys were renewed.
func (p *Provider) Do(ctx context.Context, call func(context.Context) error) error {
	for repeated := false; ; repeated = true {
		var used aws.Credentials
		err := call(context.WithValue(ctx, usedKeys{p}, &used))
		if err == nil || !used.HasKeys() || !p.Renew(ctx, used, err) {
			return err
		}
		if repeated {
			return awserr.AsTransient(err)
		}
	}
}
