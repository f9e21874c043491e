// Package policy works out the least IAM policies for a capture, from its configuration alone.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/keyprefix"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

// Caller is the holder that is no role of the configuration's: the identity that a capture starts with.
const Caller = ""

var (
	accountID      = regexp.MustCompile(`^[0-9]{12}$`)
	regionName     = regexp.MustCompile(`^[a-z0-9-]+$`)
	domainHost     = regexp.MustCompile(`^(?:search|vpc)-([a-z0-9-]+)-[a-z0-9]{26}\.(?:[a-z0-9-]+\.es\.amazonaws\.|aos\.)`)
	collectionHost = regexp.MustCompile(`^([a-z0-9]+)\.[a-z0-9-]+\.aoss\.`)
)

// A Set is the policies of one capture.
type Set struct {
	ByHolder map[string]*Document // by a role's ARN, or Caller
	Caveats  []string             // what the configuration does not tell

	region         string
	reader         string // the holder that reads the queues, and assumes any other role
	customEndpoint bool
}

// Least returns the policies for a checked configuration, whose region and endpoint
// are those that a capture would use, wherever it would find them.
func Least(file config.File) (*Set, error) {
	s := &Set{
		ByHolder: map[string]*Document{}, reader: Caller,
		region: file.Region, customEndpoint: file.Advanced.Endpoint != "",
	}
	if c := file.Credentials; c != nil && c.AuthType == spec.AWSIAM {
		s.assume(c.RoleARN)
		s.reader = c.RoleARN
	}
	for _, b := range file.Bindings {
		if err := s.allowBinding(b); err != nil {
			return nil, err
		}
	}
	if err := s.allowSink(file.Sink); err != nil {
		return nil, fmt.Errorf("the sink: %w", err)
	}
	// Standard output rejects nothing, and so never opens its dead-letter queue.
	if letters := file.DLQ.Address(); letters.Kind == sinkurl.S3 && file.Sink.Address().Kind != sinkurl.Stdout {
		if err := s.allowPut("WriteDeadLetters", letters, file.DLQ.Access); err != nil {
			return nil, fmt.Errorf("the dead-letter queue: %w", err)
		}
	}
	return s, nil
}

func (s *Set) of(holder string) *Document {
	if s.ByHolder[holder] == nil {
		s.ByHolder[holder] = &Document{Version: "2012-10-17"}
	}
	return s.ByHolder[holder]
}

// assume lets the reader take a role, and returns the role's policy. With no role, that is the reader's.
func (s *Set) assume(role string) *Document {
	if role != "" {
		s.of(s.reader).allow("AssumeRoles", literal(role), "sts:AssumeRole")
	}
	return s.of(cmp.Or(role, s.reader))
}

func (s *Set) caveat(text string) {
	if !slices.Contains(s.Caveats, text) {
		s.Caveats = append(s.Caveats, text)
	}
}

func (s *Set) allowBinding(b spec.Binding) error {
	reader := s.of(s.reader)
	err := s.allowQueue(reader, "Capture", b.QueueURL, connect.Access{},
		"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes")
	for _, bucket := range b.PayloadBuckets {
		reader.allow("ReadPayloads", s.bucket(bucket)+"/*", "s3:GetObject")
		// Nothing is listed, but without this S3 calls a missing object denied.
		reader.allow("NoticeMissingPayloads", s.bucket(bucket), "s3:ListBucket")
	}
	return err
}

func (s *Set) allowSink(sink config.Sink) error {
	const sid = "WriteDocuments"
	switch address := sink.Address(); {
	case address.Kind == sinkurl.S3:
		return s.allowPut(sid, address, sink.Access)
	case address.Kind == sinkurl.SQS:
		return s.allowQueue(s.assume(sink.RoleARN), sid, address.Queue, sink.Access, "sqs:SendMessage")
	case sink.SigV4 != "":
		return s.allowIndex(s.assume(sink.RoleARN), sid, address, sink)
	}
	return nil
}

func (s *Set) allowQueue(d *Document, sid, queue string, access connect.Access, actions ...string) error {
	if err := queueurl.Check(queue); err != nil && strings.Contains(queue, "/") {
		return fmt.Errorf("the queue given %w", err)
	} else if err != nil {
		return fmt.Errorf("%.100q is not a queue's URL, ARN or name", queue)
	}
	q := queueurl.Identify(queue)
	if !accountID.MatchString(q.Account) {
		q.Account = "*"
		s.caveat("A queue's account is not known, so it stands as *: give the queue's URL or ARN to narrow that")
	}
	resource, err := regional("sqs", cmp.Or(q.Region, access.Region, s.region), q.Account, q.Name)
	if err != nil {
		return err
	}
	d.allow(sid, resource, actions...)
	// These are the cases in which lookup.Resolve asks the server.
	if queue == q.Name || arn.IsARN(queue) && (s.customEndpoint || access.Endpoint != "") {
		d.allow("FindQueues", resource, "sqs:GetQueueUrl")
	}
	return nil
}

// allowPut allows objects under the part of a prefix that does not change with the time.
func (s *Set) allowPut(sid string, address sinkurl.Address, access connect.Access) error {
	prefix, err := keyprefix.Parse(address.Prefix)
	if err != nil {
		return fmt.Errorf("the prefix %w", err)
	}
	d, actions := s.assume(access.RoleARN), []string{"s3:PutObject"}
	if access.ACL != "" {
		actions = append(actions, "s3:PutObjectAcl")
	}
	d.allow(sid, s.bucket(address.Bucket)+"/"+literal(prefix.Fixed())+"*", actions...)
	if access.KMSKeyID != "" {
		s.allowKey(d, sid+"WithKey", access)
	}
	return nil
}

func (s *Set) bucket(name string) string {
	return arn.ARN{Partition: partitionOf(s.region), Service: "s3", Resource: literal(name)}.String()
}

func (s *Set) allowIndex(d *Document, sid string, address sinkurl.Address, sink config.Sink) error {
	named := func(host *regexp.Regexp) string {
		if match := host.FindStringSubmatch(strings.ToLower(address.Server.Hostname())); match != nil {
			return match[1]
		}
		s.caveat("The sink's host does not name its domain or collection, so that stands as *: put it in")
		return "*"
	}
	s.caveat("The sink's account is not known, so it stands as *: put it in")
	var action, path string
	if sink.SigV4 == "aoss" {
		action, path = "aoss:APIAccessAll", "collection/"+named(collectionHost)
		s.caveat("A Serverless collection also needs a data access policy that lets the writer write to the index")
	} else {
		action, path = "es:ESHttpPost", "domain/"+named(domainHost)+"/"+literal(address.Index)+"/_bulk"
	}
	resource, err := regional(sink.SigV4, cmp.Or(sink.Region, s.region), "*", path)
	d.allow(sid, resource, action)
	return err
}

func regional(service, region, account, resource string) (string, error) {
	switch {
	case region == "":
		return "", connect.ErrNoRegion
	case !regionName.MatchString(region):
		return "", errors.New("a region has only small letters, digits and hyphens, as in us-east-1")
	}
	return arn.ARN{Partition: partitionOf(region), Service: service, Region: region, AccountID: account, Resource: resource}.String(), nil
}
