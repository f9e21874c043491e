package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func causedByRecord(err error) bool {
	return isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord)
}

func topicIsMissing(err error) bool {
	return isAny(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.InvalidTopicException)
}

// refusesUser reports whether a broker may have refused the user's password. Some only close the connection.
func refusesUser(err error) bool {
	_, closedAtOnce := errors.AsType[*kgo.ErrFirstReadEOF](err)
	return closedAtOnce || isAny(err, kerr.SaslAuthenticationFailed, io.EOF)
}

// classify decides whether a failure is the record's or the destination's.
func (d *Destination) classify(err error, topic string) error {
	answer, answered := errors.AsType[*kerr.Error](err)
	switch names := d.url.topics; {
	case !answered:
		return explainConnection(err)
	case causedByRecord(err):
		return &reject.Error{Type: answer.Message, Detail: err.Error()}
	// A field can name any topic, so one document could otherwise hold up all
	// the others. A broker may report a missing topic as denied.
	case names.HasFields() && (topicIsMissing(err) || errors.Is(err, kerr.TopicAuthorizationFailed)):
		return &reject.Error{Type: answer.Message, Detail: explain(err, d.url.Topic).Error()}
	case names.HasFields():
		return explain(err, d.url.Topic) // the error is logged, so it must not quote the document
	}
	return explain(err, topic)
}

// explain adds the fix to an error about a topic, and marks it as permanent if it needs an operator.
func explain(err error, topic string) error {
	switch {
	case topicIsMissing(err):
		return sink.Permanent(fmt.Errorf("the topic %s does not exist: create it (%w)", topic, err))
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return sink.Permanent(fmt.Errorf("access to the topic %s is denied: check that it exists, and allow the user to Write to it (%w)", topic, err))
	}
	return explainConnection(err)
}

// explainConnection is like explain, for an error that concerns no topic.
func explainConnection(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, closedAtOnce := errors.AsType[*kgo.ErrFirstReadEOF](err)
	switch {
	case isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState):
		return sink.Permanent(fmt.Errorf("the broker refused to sign the user in: check username and password, "+
			"and the URL's sasl option, which is plain, scram-sha-256 or by default scram-sha-512 (%w)", err))
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		return sink.Permanent(fmt.Errorf("access is denied: allow the user to Write to the topic and, before Kafka 2.8, IdempotentWrite on the cluster (%w)", err))
	case errors.Is(err, kerr.InvalidTimestamp):
		return sink.Permanent(fmt.Errorf("the broker refuses the records' time: correct this machine's clock (%w)", err))
	case isAny(err, kerr.InvalidRequiredAcks, kerr.UnsupportedForMessageFormat, kerr.UnsupportedCompressionType, kerr.UnsupportedVersion, kerr.PolicyViolation):
		return sink.Permanent(fmt.Errorf("the broker refuses the request: it must allow idempotent writes with acks=all and Snappy (%w)", err))
	case untrusted:
		return sink.Permanent(fmt.Errorf("the broker's certificate is not trusted: check the host, or name its authority with the URL's ca_file option (%w)", err))
	case notTLS:
		return sink.Permanent(fmt.Errorf("the broker does not use TLS on this port: check the port, or use kafka:// (%w)", err))
	case closedAtOnce, errors.Is(err, io.EOF): // a broker that is restarting does the same
		return sink.NotSignedIn(fmt.Errorf("the broker closed the connection: if it is up, check whether it needs kafka+tls://, and the username and password (%w)", err))
	}
	return err
}
