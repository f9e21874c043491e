package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"source-sqs/internal/secret"
)

const (
	// The client's own retries are idempotent, and hide a lost response or a change of leader. They are
	// few, so that a longer outage is reported, and is then retried like that of any other destination.
	clientRetries = 5
	clientBackoff = 200 * time.Millisecond
)

// clientOptions configure a producer. It is idempotent by default.
func clientOptions(u URL, o Options) ([]kgo.Opt, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(u.Brokers...),
		kgo.ClientID("source-sqs"),
		kgo.DisableClientMetrics(),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), // murmur2, as in the Java client
		kgo.RecordRetries(clientRetries),
		kgo.RequestRetries(1),
		kgo.RetryBackoffFn(func(int) time.Duration { return clientBackoff }),
		kgo.MetadataMinAge(clientBackoff),
		// Otherwise a write that was given up stays in the client, and each retry of it adds a copy.
		kgo.AllowIdempotentProduceCancellation(),
	}
	if u.TLS {
		config, err := tlsConfig(u.CAFile)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if o.Username != "" {
		options = append(options, kgo.SASL(u.Mechanism.signIn(o)))
	}
	return options, nil
}

func tlsConfig(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading ca_file: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ca_file %q has no certificate in PEM format", caFile)
	}
	return config, nil
}

// signIn defaults to SCRAM-SHA-512. PLAIN reveals the password to the server, so it is used only when it is named.
func (m Mechanism) signIn(o Options) sasl.Mechanism {
	user := func() string { return secret.Latest(o.SecretFiles, "username", o.Username) }
	password := func() string { return secret.Latest(o.SecretFiles, "password", o.Password) }
	if m == Plain {
		return plain.Plain(func(context.Context) (plain.Auth, error) { return plain.Auth{User: user(), Pass: password()}, nil })
	}
	mechanism := scram.Sha512
	if m == ScramSHA256 {
		mechanism = scram.Sha256
	}
	return mechanism(func(context.Context) (scram.Auth, error) { return scram.Auth{User: user(), Pass: password()}, nil })
}
