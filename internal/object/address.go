package object

import (
	"errors"
	"net/url"
	"strings"
)

// A Kind names a kind of destination.
type Kind string

// The kinds that can also store dead letters.
const (
	KindFile Kind = "file"
	KindS3   Kind = "s3"
)

// An Address is a parsed URL. A parser sets only the fields that its destination uses. Its errors are worded
// to follow the name of a flag or field, and never quote the URL, which may hold a password.
type Address struct {
	Kind Kind
	Name string // identifies the destination in logs, so it has no secrets

	Path           string   // a folder, with nothing unescaped
	Bucket, Prefix string   // also not unescaped, since a prefix has patterns such as %{yyyy}
	Server         *url.URL // may hold a password
	Resource       string   // what is written to, such as a queue or an index
}

// ParseFile parses file:DIR.
func ParseFile(text string) (Address, error) {
	_, path, _ := strings.Cut(text, ":")
	path, hasSlashes := strings.CutPrefix(path, "//")
	switch {
	case hasSlashes && !strings.HasPrefix(path, "/"):
		return Address{}, errors.New("is ambiguous: write file:DIR for a relative folder, or file:/DIR for an absolute one")
	case path == "":
		return Address{}, errors.New("must name a folder, as in file:DIR")
	case path == "~", strings.HasPrefix(path, "~/"):
		return Address{}, errors.New("begins with ~, which is not expanded there: write the whole path, or file:${HOME}/DIR")
	}
	return Address{Kind: KindFile, Name: "file:" + path, Path: path}, nil
}

// ParseS3 parses s3://BUCKET/PREFIX.
func ParseS3(text string) (Address, error) {
	_, rest, _ := strings.Cut(text, ":")
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "/")
	if !strings.HasPrefix(rest, "//") || bucket == "" || strings.ContainsAny(bucket, "@?# ") {
		return Address{}, errors.New("must name a bucket, as in s3://BUCKET/PREFIX")
	}
	return InBucket(bucket, prefix), nil
}

// InBucket returns the address of a prefix in a bucket.
func InBucket(bucket, prefix string) Address {
	return Address{Kind: KindS3, Name: "s3://" + bucket + "/" + prefix, Bucket: bucket, Prefix: prefix}
}
