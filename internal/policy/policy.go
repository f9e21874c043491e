// Package policy builds the least-privilege IAM policies for a capture, from its configuration alone.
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
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// Caller is the key in [Set.ByPrincipal] of the identity that a capture starts with.
const Caller = ""

var (
	accountID      = regexp.MustCompile(`^[0-9]{12}$`)
	regionName     = regexp.MustCompile(`^[a-z0-9-]+$`)
	domainHost     = regexp.MustCompile(`^(?:search|vpc)-([a-z0-9-]+)-[a-z0-9]{26}\.(?:[a-z0-9-]+\.es\.amazonaws\.|aos\.)`)
	collectionHost = regexp.MustCompile(`^([a-z0-9]+)\.[a-z0-9-]+\.aoss\.`)
)

// A Set is the policies of one capture.
type Set struct {
	ByPrincipal map[string]*Document // by a role's ARN, or Caller
	Caveats     []string             // what cannot be derived from the configuration

	region         string
	reader         string // the principal that reads the queues, and assumes any other role
	customEndpoint bool
}

// ForReading returns the policies for reading the queues of a valid configuration, whose
// region and endpoint must already include what the environment provides.
func ForReading(file config.File) (*Set, error) {
	s := &Set{
		ByPrincipal: map[string]*Document{}, reader: Caller,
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
	return s, nil
}

func (s *Set) policyOf(principal string) *Document {
	if s.ByPrincipal[principal] == nil {
		s.ByPrincipal[principal] = &Document{Version: "2012-10-17"}
	}
	return s.ByPrincipal[principal]
}

// assume lets the reader assume a role, and returns the role's policy. With no role, that is the reader's.
func (s *Set) assume(role string) *Document {
	if role != "" {
		s.policyOf(s.reader).allow("AssumeRoles", literal(role), "sts:AssumeRole")
	}
	return s.policyOf(cmp.Or(role, s.reader))
}

func (s *Set) caveat(text string) {
	if !slices.Contains(s.Caveats, text) {
		s.Caveats = append(s.Caveats, text)
	}
}

func (s *Set) allowBinding(b spec.Binding) error {
	access := config.AccessOf(b)
	reader := s.assume(access.RoleARN)
	actions := []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes"}
	var err error
	if b.QueuePrefix != "" {
		err = s.allowPrefix("Capture", b, actions...)
	} else {
		err = s.AllowQueue("Capture", b.QueueURL, access, actions...)
	}
	for _, bucket := range b.PayloadBuckets {
		reader.allow("ReadPayloads", s.bucket(bucket)+"/*", "s3:GetObject")
		if b.ReadsObjects() { // a notification from a versioned bucket names a version
			reader.allow("ReadAnnouncedVersions", s.bucket(bucket)+"/*", "s3:GetObjectVersion")
		}
		// Nothing is listed, but without this S3 reports a missing object as access denied.
		reader.allow("NoticeMissingPayloads", s.bucket(bucket), "s3:ListBucket")
	}
	return err
}

// allowPrefix allows a binding's reader to list queues, and actions on those whose names begin with its prefix.
func (s *Set) allowPrefix(sid string, b spec.Binding, actions ...string) error {
	account := cmp.Or(config.QueueOf(b).Account, "*")
	queues, err := regional("sqs", cmp.Or(b.Region, s.region), account, b.QueuePrefix+"*")
	if err != nil {
		return err
	}
	if account == "*" {
		s.caveat("The account of a prefix's queues is not known, so the policy has * for it: replace the * with the account ID")
	}
	reader := s.assume(b.RoleARN)
	reader.allow(sid, queues, actions...)
	reader.allow("SkipDeadLetterQueues", queues, "sqs:ListDeadLetterSourceQueues")
	reader.allow("ListQueues", "*", "sqs:ListQueues") // IAM cannot limit a listing to some names
	return nil
}

// AllowQueue allows actions on a queue, and the lookup of its URL if that is needed.
func (s *Set) AllowQueue(sid, queue string, access connect.Access, actions ...string) error {
	if err := sqsmodel.CheckQueue(queue); err != nil && strings.Contains(queue, "/") {
		return fmt.Errorf("the queue given %w", err)
	} else if err != nil {
		return fmt.Errorf("%.100q is not a queue's URL, ARN or name", queue)
	}
	q := sqsmodel.Identify(queue)
	if !accountID.MatchString(q.Account) {
		q.Account = "*"
		s.caveat("A queue's account is not known, so the policy has * for it: to name the account, give the queue's URL or ARN")
	}
	resource, err := regional("sqs", cmp.Or(q.Region, access.Region, s.region), q.Account, q.Name)
	if err != nil {
		return err
	}
	d := s.assume(access.RoleARN)
	d.allow(sid, resource, actions...)
	// These are the cases in which lookup.Resolve asks the server for the URL.
	if queue == q.Name || arn.IsARN(queue) && (s.customEndpoint || access.Endpoint != "") {
		d.allow("FindQueues", resource, "sqs:GetQueueUrl")
	}
	return nil
}

// AllowPut allows objects under the part of a prefix that comes before any placeholder.
func (s *Set) AllowPut(sid string, address object.Address, access connect.Access) error {
	prefix, err := template.ParsePrefix(address.Prefix)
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

// AllowReadBack allows listing and reading the objects that [Set.AllowPut] allows writing.
func (s *Set) AllowReadBack(sid string, address object.Address, access connect.Access) error {
	prefix, err := template.ParsePrefix(address.Prefix)
	if err != nil {
		return fmt.Errorf("the prefix %w", err)
	}
	d, keys := s.assume(access.RoleARN), literal(prefix.Fixed())+"*"
	d.allow(sid+"ReadBack", s.bucket(address.Bucket)+"/"+keys, "s3:GetObject")
	d.Statement = append(d.Statement, statement{
		Sid: sid + "List", Effect: "Allow", Action: []string{"s3:ListBucket"}, Resource: []string{s.bucket(address.Bucket)},
		Condition: condition{"StringLike": {"s3:prefix": keys}},
	})
	return nil
}

func (s *Set) bucket(name string) string {
	return arn.ARN{Partition: partitionOf(s.region), Service: "s3", Resource: literal(name)}.String()
}

// AllowIndex allows signed bulk requests to an OpenSearch index, and those that the bindings' versions and deletes need.
func (s *Set) AllowIndex(sid string, address object.Address, sink config.Sink, bindings []spec.Binding) error {
	named := func(host *regexp.Regexp) string {
		if match := host.FindStringSubmatch(strings.ToLower(address.Server.Hostname())); match != nil {
			return match[1]
		}
		s.caveat("The sink's host does not name its domain or collection, so the policy has * for it: replace the * with the name")
		return "*"
	}
	s.caveat("The sink's account is not known, so the policy has * for it: replace the * with the account ID")
	index, err := template.Parse(address.Resource, template.Index)
	if err != nil {
		return fmt.Errorf("the index %w", err)
	}
	var action, path string
	if sink.SigV4 == "aoss" {
		action, path = "aoss:APIAccessAll", "collection/"+named(collectionHost)
		s.caveat("A Serverless collection also needs a data access policy that lets the writer write to the index")
	} else {
		action, path = "es:ESHttpPost", "domain/"+named(domainHost)+"/"+index.Wildcard(literal)+"/_bulk"
	}
	resource, err := regional(sink.SigV4, cmp.Or(sink.Region, s.region), "*", path)
	s.assume(sink.RoleARN).allow(sid, resource, action)
	if indexARN, isDomain := strings.CutSuffix(resource, "/_bulk"); isDomain {
		for _, b := range bindings {
			if b.Version != "" {
				s.assume(sink.RoleARN).allow(sid, indexARN+"/_mget", action)
			}
			if b.DeleteWhen != "" {
				s.assume(sink.RoleARN).allow(sid+"Settings", indexARN+"/_settings*", "es:ESHttpGet", "es:ESHttpPut")
				name := index.Wildcard(literal)
				companionARN := strings.TrimSuffix(indexARN, name) + config.CompanionIndexPrefix + name
				for _, api := range []string{"/_bulk", "/_mget", "/_delete_by_query"} {
					s.assume(sink.RoleARN).allow(sid, companionARN+api, action)
				}
			}
		}
	}
	return err
}

func regional(service, region, account, resource string) (string, error) {
	switch {
	case region == "":
		return "", connect.ErrNoRegion
	case !regionName.MatchString(region):
		return "", errors.New("a region has only lowercase letters, digits and hyphens, as in us-east-1")
	}
	return arn.ARN{Partition: partitionOf(region), Service: service, Region: region, AccountID: account, Resource: resource}.String(), nil
}
