// Package queueurl reads the ways in which a queue is named: by URL, by ARN or by its bare name.
package queueurl

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	example   = "https://sqs.us-east-1.amazonaws.com/123456789012/orders"
	nameRule  = "up to 80 letters, digits, hyphens and underscores, ending in .fifo for a FIFO queue"
	maxName   = 80
	maxLength = 2048
)

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.fifo)?$`)
	regionPattern = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}$`)
)

// A Queue is what a URL says of its queue.
type Queue struct {
	URL     string // as given
	Name    string // with its .fifo suffix
	Region  string // empty if the URL does not say
	Account string // the path segment before the name, if any; not numeric on every server
	FIFO    bool
}

// Parse reads a queue URL of AWS or of a compatible server. Its errors read on from a
// subject ("queueUrl is ...") and never repeat the URL, which may hold a password.
func Parse(queueURL string) (Queue, error) {
	u, err := parseHTTP(queueURL)
	if err != nil {
		return Queue{}, err
	}
	// The raw path, because SQS is given the URL as it is written.
	segments := strings.Split(u.EscapedPath(), "/")
	q := Queue{URL: queueURL, Name: segments[len(segments)-1], Region: hostRegion(u.Hostname())}
	if !validName(q.Name) {
		return Queue{}, errors.New("does not end in a queue's name (" + nameRule + "), as in " + example)
	}
	q.FIFO = strings.HasSuffix(q.Name, ".fifo")
	q.Account = segments[len(segments)-2]
	if len(segments) == 5 && segments[1] == "queue" && regionPattern.MatchString(segments[2]) {
		q.Region = segments[2] // LocalStack's /queue/REGION/ACCOUNT/NAME
	}
	return q, nil
}

// Name returns the last segment of a queue's URL, with its .fifo suffix.
func Name(queueURL string) string {
	return queueURL[strings.LastIndexByte(queueURL, '/')+1:]
}

// RegionOf returns the region that a queue's URL or ARN names, or "" if it names none.
func RegionOf(urlOrARN string) string {
	if a, err := parseARN(urlOrARN); err == nil {
		return a.Region
	}
	q, _ := Parse(urlOrARN) // what is no URL names no region
	return q.Region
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

func validName(name string) bool {
	return len(name) <= maxName && namePattern.MatchString(name)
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
