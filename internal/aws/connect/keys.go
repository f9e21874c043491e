package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/secret"
	"source-sqs/spec"
)

const (
	// refreshMargin keeps keys from expiring on their way to a server.
	refreshMargin  = time.Minute
	refreshTimeout = retry.CallTimeout
	// signInTimeout is for the first keys, for which a credential_process may prompt the user.
	signInTimeout = time.Minute
	// signInRetryLimit is how long STS's transient errors are retried at the start.
	signInRetryLimit = 30 * time.Second

	gettingKeys = "getting AWS credentials"
)

var (
	errNoKeys            = errors.New("no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, pass --profile, or put credentials in the configuration")
	errCredentialProcess = errors.New("the profile's credential_process gave no usable credentials: run it by hand to see why")
)

func hasKeys(c *spec.Credentials) bool {
	return c.AccessKeyID != "" && c.SecretAccessKey != ""
}

// configuredKeys returns the keys that are written in a configuration.
func configuredKeys(c *spec.Credentials, files *secret.Files) (aws.CredentialsProvider, error) {
	provider := credentials.NewStaticCredentialsProvider(string(c.AccessKeyID), string(c.SecretAccessKey), string(c.SessionToken))
	if files != nil {
		return retry.Renewable(fileKeys{provider.Value, files}), checkKeys(provider.Value)
	}
	return provider, checkKeys(provider.Value)
}

// fileKeys are configured keys that came from files.
type fileKeys struct {
	loaded aws.Credentials
	files  *secret.Files
}

func (k fileKeys) Retrieve(context.Context) (aws.Credentials, error) {
	return aws.Credentials{
		AccessKeyID:     secret.Latest(k.files, "aws_access_key_id", k.loaded.AccessKeyID),
		SecretAccessKey: secret.Latest(k.files, "aws_secret_access_key", k.loaded.SecretAccessKey),
		SessionToken:    secret.Latest(k.files, "aws_session_token", k.loaded.SessionToken),
		Source:          retry.FileSource,
	}, nil
}

// Invalidate is called when a service has refused the keys.
func (k fileKeys) Invalidate() { k.files.Renew(context.Background(), k.files.Version()) }

// checkKeys refuses keys that no request can be signed with, which would otherwise look like a network failure.
func checkKeys(keys aws.Credentials) error {
	const byteOrderMark = '\ufeff'
	for _, part := range []struct{ name, value string }{
		{"access key ID (aws_access_key_id)", keys.AccessKeyID},
		{"secret access key (aws_secret_access_key)", keys.SecretAccessKey},
		{"session token (aws_session_token)", keys.SessionToken},
	} {
		if strings.ContainsFunc(part.value, func(r rune) bool { return unicode.IsControl(r) || r == byteOrderMark }) {
			return awserr.AsPermanent(fmt.Errorf("the AWS %s contains a newline or another invisible character: remove it "+
				"(echo adds a newline, and printf does not)", part.name))
		}
	}
	return nil
}

// cached returns keys that are fetched when they are first needed, shortly before they expire, and when they are renewed.
func cached(step string, fetch aws.CredentialsProviderFunc) *retry.Provider {
	return retry.Renewable(aws.NewCredentialsCache(refresher{step, fetch}, func(o *aws.CredentialsCacheOptions) {
		o.ExpiryWindow = refreshMargin
	}))
}

// A refresher fetches keys for a cache.
type refresher struct {
	step  string // names the fetch in errors
	fetch aws.CredentialsProviderFunc
}

func (r refresher) Retrieve(ctx context.Context) (aws.Credentials, error) {
	// The cache strips its caller's deadline, and every call waits on this one.
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	keys, err := r.fetch(ctx)
	if err == nil {
		err = checkKeys(keys)
	}
	if err != nil {
		return aws.Credentials{}, &awserr.CredentialsError{Step: r.step, Err: err}
	}
	return keys, nil
}

// HandleFailToRefresh keeps an EC2 instance's keys in use while its metadata service is down, as the SDK does.
func (refresher) HandleFailToRefresh(ctx context.Context, old aws.Credentials, err error) (aws.Credentials, error) {
	if old.Source != ec2rolecreds.ProviderName {
		return aws.Credentials{}, err
	}
	return new(ec2rolecreds.Provider).HandleFailToRefresh(ctx, old, err)
}

// ambientKeys returns the keys that the environment and the profile lead to. It fails at once
// where there are none, since within a call that would look like a transient failure.
func ambientKeys(ctx context.Context, options loadOptions) (aws.CredentialsProvider, error) {
	first, err := signIn(ctx, options)
	if err != nil {
		return nil, err
	}
	var firstUsed atomic.Bool
	return cached(gettingKeys, func(ctx context.Context) (aws.Credentials, error) {
		if !firstUsed.Swap(true) && !first.Expired() {
			return first, nil
		}
		return loadKeys(ctx, options)
	}), nil
}

// signIn gets the first keys, and retries while STS is failing.
func signIn(ctx context.Context, options loadOptions) (aws.Credentials, error) {
	began := time.Now()
	var err error
	keys, retryErr := retry.For(ctx, signInRetryLimit, func() (keys aws.Credentials, _ error) {
		ctx, cancel := context.WithTimeout(ctx, signInTimeout)
		defer cancel()
		keys, err = loadKeys(ctx, options)
		// If STS does not respond at all, the endpoint may be wrong, so report that early.
		unanswered := awserr.Code(err) == "" && time.Since(began) > retry.CallTimeout
		if !awserr.FromSTS(err) || unanswered {
			return keys, nil // stop retrying, and report err below
		}
		return keys, err
	})
	switch err = cmp.Or(retryErr, err); {
	case err == nil:
		return keys, checkKeys(keys)
	case errors.Is(err, errNoKeys):
		return keys, errNoKeys
	}
	return keys, awserr.Wrap(gettingKeys+": ", err, awserr.Hint(err))
}

// loadKeys reads the profile's files again. The SDK's own providers read them only once, and
// keep every later call waiting behind a refresh that hangs.
func loadKeys(ctx context.Context, options loadOptions) (aws.Credentials, error) {
	client := awshttp.NewBuildableClient().WithTimeout(refreshTimeout).
		WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	cfg, err := Load(ctx, slices.Concat(options, loadOptions{
		config.WithHTTPClient(client),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 0 }), // the margin is added by cached
	})...)
	if err != nil {
		return aws.Credentials{}, err
	}
	keys, err := cfg.Credentials.Retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return keys, errCredentialProcess // the SDK's error can quote what the process printed, keys and all
	}
	if awserr.FromSTS(err) {
		return keys, cmp.Or(checkEndpoint(os.Getenv(stsEndpointVariable), stsEndpointVariable), err)
	}
	if call, ok := errors.AsType[*smithy.OperationError](err); ok && call.ServiceID == imds.ServiceID {
		return keys, errNoKeys // instance metadata is the last place that the SDK tries
	}
	return keys, err
}
