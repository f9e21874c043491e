package object

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
)

var (
	regionName     = regexp.MustCompile(`^[a-z0-9-]{1,63}$`) // it becomes part of a host's name
	expectedRegion = regexp.MustCompile(`expecting '([^']+)'`)
)

// FollowRegion has the bucket's calls move to the region that S3 says it is in. Call it before any other method.
func (b *Bucket) FollowRegion() { b.followsRegion = true }

// Region is the one that S3 has named for the bucket, or else the client's.
func (b *Bucket) Region() string {
	if found := b.foundRegion.Load(); found != nil {
		return *found
	}
	return b.client.Options().Region
}

// inRegion calls with the bucket's region. After FollowRegion, it retries once if S3 names another region.
func inRegion[Output any](b *Bucket, call func(func(*s3.Options)) (Output, error)) (Output, error) {
	if b.followsRegion {
		return followingRegion(b, call)
	}
	return call(func(o *s3.Options) { o.Region = b.Region() })
}

func followingRegion[Output any](b *Bucket, call func(func(*s3.Options)) (Output, error)) (Output, error) {
	region := b.Region()
	option := func(o *s3.Options) { o.Region = region }
	output, err := call(option)
	if actual := regionIn(err); inOtherRegion(err) && actual != "" && actual != region {
		region = actual
		b.foundRegion.Store(&actual)
		return call(option)
	}
	return output, err
}

func inOtherRegion(err error) bool {
	if refusal, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && refusal.HTTPStatusCode() < http.StatusBadRequest && regionIn(err) != "" {
		return true
	}
	code := awserr.Code(err)
	return code == "PermanentRedirect" || code == "AuthorizationHeaderMalformed" || code == "IllegalLocationConstraint"
}

// regionIn returns the bucket's region, if S3's refusal names it.
func regionIn(err error) string {
	refusal, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return ""
	}
	region := refusal.Response.Header.Get("X-Amz-Bucket-Region")
	if match := expectedRegion.FindStringSubmatch(awserr.Cause(err)); match != nil {
		region = cmp.Or(region, match[1])
	}
	if !regionName.MatchString(region) {
		return ""
	}
	return region
}
