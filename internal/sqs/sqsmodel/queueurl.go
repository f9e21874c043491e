// Package sqsmodel has the rules of SQS that need no call: the names of queues, limits, FIFO groups, routing keys and SNS envelopes.
package sqsmodel

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// NameRule says in words what [ValidName] accepts.
	NameRule = "up to 80 letters, digits, hyphens and underscores, ending in .fifo for a FIFO queue"
	// FIFOSuffix ends the name of every FIFO queue, and of no other.
	FIFOSuffix = ".fifo"

	example   = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"
	maxName   = 80
	maxLength = 2048
)

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.fifo)?$`)
	arnPattern     = regexp.MustCompile(`^arn:[a-z-]+:sqs:([a-z0-9-]+):([\w-]+):(.+)$`)
	accountPattern = regexp.MustCompile(`^[0-9]{12}$`)
	regionPattern  = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}$`)
)

// A Queue is what a URL, an ARN or a name says of its queue.
type Queue struct {
	URL     string // as given; empty for an ARN or a name
	Name    string // with its .fifo suffix
	Region  string // empty if the URL does not say
	Account string // the path segment before the name, if any; not numeric on every server
	FIFO    bool
}

// ParseURL reads a queue URL of AWS or of a compatible server. Its errors are written to follow a
// subject ("queueUrl is ...") and never repeat the URL, which may hold a password.
func ParseURL(queueURL string) (Queue, error) {
	u, err := parseHTTP(queueURL)
	if err != nil {
		return Queue{}, err
	}
	// The raw path, because SQS is given the URL as it is written.
	segments := strings.Split(u.EscapedPath(), "/")
	q := Queue{URL: queueURL, Name: segments[len(segments)-1], Region: hostRegion(u.Hostname())}
	if !ValidName(q.Name) {
		return Queue{}, errors.New("does not end in a queue's name (" + NameRule + "), as in " + example)
	}
	q.FIFO = IsFIFO(q.Name)
	q.Account = segments[len(segments)-2]
	if len(segments) == 5 && segments[1] == "queue" && regionPattern.MatchString(segments[2]) {
		q.Region = segments[2] // LocalStack's /queue/REGION/ACCOUNT/NAME
	}
	return q, nil
}

// ParseARN reads a queue's ARN. The caller prefixes its error with a subject.
func ParseARN(arn string) (Queue, error) {
	parts := arnPattern.FindStringSubmatch(arn)
	if parts == nil || !ValidName(parts[3]) {
		return Queue{}, errors.New("is not a queue's ARN, such as arn:aws:sqs:us-east-1:123456789012:orders")
	}
	return Queue{Region: parts[1], Account: parts[2], Name: parts[3], FIFO: IsFIFO(arn)}, nil
}

// ValidName reports whether name is a valid SQS queue name.
func ValidName(name string) bool {
	return len(name) <= maxName && namePattern.MatchString(name)
}

// ValidRegion reports whether region has the form of an AWS region's name.
func ValidRegion(region string) bool { return regionPattern.MatchString(region) }

// ValidAccount reports whether account has the form of an AWS account ID.
func ValidAccount(account string) bool { return accountPattern.MatchString(account) }

// CheckPrefix returns an error unless prefix is the start of a valid name. The caller prefixes it with a subject.
func CheckPrefix(prefix string) error {
	stem, suffix, dotted := strings.Cut(prefix, ".")
	switch {
	case prefix == "":
		return errors.New("is empty, and would capture every queue: give the start of their names, such as orders-")
	case !ValidName(stem), dotted && (!strings.HasPrefix(FIFOSuffix, "."+suffix) || !ValidName(stem+FIFOSuffix)):
		return errors.New("must be the start of a queue's name, such as orders-, with no wildcard: a name is " + NameRule)
	}
	return nil
}

func parseHTTP(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case len(text) > maxLength:
		return nil, errors.New("is too long for a queue's URL")
	case strings.HasPrefix(text, "arn:"):
		return nil, errors.New("is an ARN: give the queue's URL, such as " + example)
	case strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("has a space, a line break or a character outside ASCII: remove it")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("is not a queue's URL, such as " + example)
	case u.User != nil:
		return nil, errors.New("has a user name or password: remove it")
	case strings.ContainsAny(text, "?#"):
		return nil, errors.New("has a ? or a #, as a console page's address does: give the queue's own URL, such as " + example)
	}
	return u, nil
}

// hostRegion finds the region beside a host's service label. Elsewhere in a
// host, a label that only looks like a region is not taken for one.
func hostRegion(host string) string {
	host = strings.ToLower(host)
	labels := strings.Split(host, ".")
	switch {
	case host == "queue.amazonaws.com":
		return "us-east-1"
	case host == "message-queue.api.cloud.yandex.net":
		return "ru-central1"
	case len(labels) == 5 && strings.HasPrefix(host, "sqs.mnq.") && strings.HasSuffix(host, ".scaleway.com"):
		return labels[2]
	}
	for i, label := range labels[:len(labels)-1] {
		next := labels[i+1]
		if slices.Contains([]string{"sqs", "sqs-fips"}, label) && regionPattern.MatchString(next) {
			return next
		}
		if next == "queue" && regionPattern.MatchString(label) {
			return label
		}
	}
	return ""
}
