// Package sinkurl reads the URLs that name a sink or a dead-letter queue.
package sinkurl

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// A Kind is a kind of destination.
type Kind string

// The kinds of destination.
const (
	Stdout     Kind = "stdout"
	File       Kind = "file"
	S3         Kind = "s3"
	OpenSearch Kind = "opensearch"
	HTTP       Kind = "http"
	SQS        Kind = "sqs"
)

// An Address is a parsed URL. Only the fields of its Kind are set.
type Address struct {
	Kind Kind

	Path           string   // File: as written, with nothing unescaped
	Bucket, Prefix string   // S3: likewise, since a prefix holds patterns such as %{yyyy}
	Queue          string   // SQS: a name, a URL or an ARN
	Server         *url.URL // HTTP: all of it. OpenSearch: without the index. It may hold a password
	Index          string   // OpenSearch
}

var (
	errMalformed = errors.New("is not a valid URL: it needs a host, a number for any port, and %-escapes for spaces and for punctuation in a password")
	errPercent   = errors.New("is not a valid URL: it has a % that begins no escape. Write %25 for a percent sign; a placeholder such as %Y or %{yyyy} is not filled in here")
	errPort      = errors.New("has an invalid port: give one from 1 to 65535")
)

// Parse reads a URL. Its error reads on from the name of the flag or field,
// and does not quote the URL, which may hold a password.
func Parse(text string) (Address, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	switch scheme = strings.ToLower(scheme); {
	case text == "-":
		return Address{Kind: Stdout}, nil
	case scheme == "file":
		return parseFile(rest)
	case scheme == "s3":
		bucket, prefix, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "/")
		if !strings.HasPrefix(rest, "//") || bucket == "" || strings.ContainsAny(bucket, "@?# ") {
			return Address{}, errors.New("must name a bucket, as in s3://BUCKET/PREFIX")
		}
		return Address{Kind: S3, Bucket: bucket, Prefix: prefix}, nil
	case scheme == "sqs":
		if rest = strings.TrimPrefix(rest, "//"); rest == "" {
			return Address{}, errors.New("must name a queue, as in sqs:QUEUE")
		}
		if strings.Contains(rest, "@") {
			return Address{}, errors.New("has a user name or password: remove it")
		}
		if queue, err := url.Parse(rest); err == nil && !validPort(queue) {
			return Address{}, errPort
		}
		return Address{Kind: SQS, Queue: rest}, nil
	case strings.HasPrefix(text, "arn:") && strings.Contains(text, ":sqs:"):
		return Address{}, errors.New("is a queue's ARN: to forward messages to it, put sqs: before it")
	case scheme == "http", scheme == "https":
		server, err := parseServer(text)
		if err == nil && isQueue(server) {
			return Address{}, ErrQueueURL
		}
		return Address{Kind: HTTP, Server: server}, err
	case scheme == "opensearch+http", scheme == "opensearch+https":
		return parseOpenSearch(text[len("opensearch+"):])
	}
	return Address{}, errors.New("must be -, file:DIR, s3://BUCKET/PREFIX, opensearch+http(s)://HOST/INDEX, http(s)://HOST/PATH or sqs:QUEUE")
}

func parseFile(path string) (Address, error) {
	if after, ok := strings.CutPrefix(path, "//"); ok {
		if !strings.HasPrefix(after, "/") {
			return Address{}, errors.New("is ambiguous: write file:DIR for a relative folder, or file:/DIR for an absolute one")
		}
		path = after
	}
	switch {
	case path == "":
		return Address{}, errors.New("must name a folder, as in file:DIR")
	case path == "~", strings.HasPrefix(path, "~/"):
		return Address{}, errors.New("begins with ~, which is not expanded there: write the whole path, or file:${HOME}/DIR")
	}
	return Address{Kind: File, Path: path}, nil
}

func parseServer(text string) (*url.URL, error) {
	server, err := url.Parse(text)
	switch _, badEscape := errors.AsType[url.EscapeError](err); {
	case badEscape:
		return nil, errPercent
	case err != nil || server.Hostname() == "":
		return nil, errMalformed
	case !validPort(server):
		return nil, errPort
	}
	return server, nil
}

func validPort(server *url.URL) bool {
	port, err := strconv.ParseUint(server.Port(), 10, 16)
	return server.Port() == "" || err == nil && port > 0
}

func parseOpenSearch(text string) (Address, error) {
	server, err := parseServer(text)
	if err != nil {
		return Address{}, err
	}
	if strings.Contains(server.Path, "@") { // a slash in the password ended the host early
		return Address{}, errMalformed
	}
	path := strings.TrimSuffix(server.Path, "/")
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 || path[slash+1:] == "" || server.RawQuery != "" || server.Fragment != "" {
		return Address{}, errors.New("must end in an index, as in opensearch+https://HOST/INDEX")
	}
	server.Path, server.RawPath = path[:slash], ""
	return Address{Kind: OpenSearch, Server: server, Index: path[slash+1:]}, nil
}

// String names the destination for a log. Of an HTTP URL it gives only the
// server, since a webhook's path or query is often its secret.
func (a Address) String() string {
	switch a.Kind {
	case File:
		return "file:" + a.Path
	case S3:
		return "s3://" + a.Bucket + "/" + a.Prefix
	case SQS:
		return "sqs:" + a.Queue
	case HTTP:
		return a.Server.Scheme + "://" + a.Server.Host
	case OpenSearch:
		return "opensearch+" + a.Server.Scheme + "://" + a.Server.Host + a.Server.Path + "/" + a.Index
	default:
		return string(a.Kind)
	}
}
