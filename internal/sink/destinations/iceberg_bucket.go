package destinations

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/iceberg/rest"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/logging"
	"source-sqs/internal/object"
)

var (
	regionName = regexp.MustCompile(`^[a-z0-9-]{1,63}$`) // it becomes part of a host's name
	amazonS3   = regexp.MustCompile(`^s3(?:-fips)?(?:\.dualstack)?(?:\.[a-z]+(?:-[a-z]+)+-\d+)?\.amazonaws\.com(?:\.cn)?$`)
)

// tableBucket opens a bucket with the sink's options, and with what its catalog said for those that the user left out.
func (t Target) tableBucket(account connect.Account, name string, said rest.S3) (*object.Bucket, error) {
	client := account.S3(t.Config.Access)
	// The queues' endpoint is only a guess for S3.
	if own := aws.ToString(client.Options().BaseEndpoint); t.Config.Endpoint != "" || own != "" && own != account.Endpoint {
		said.Endpoint = ""
	}
	if said.Endpoint != "" {
		if err := checkNamedEndpoint(said.Endpoint, t.Address.Server); err != nil {
			return nil, storage.Permanent(err)
		}
	}
	// These are not put in the sink's Access, whose endpoint is also where a role is assumed.
	bucket := t.Config.OpenBucket(client, name, func(o *s3.Options) {
		if said.Endpoint != "" {
			o.BaseEndpoint, o.UsePathStyle = &said.Endpoint, true
		}
		if t.Config.Region == "" && regionName.MatchString(said.Region) {
			o.Region = said.Region
		}
		o.UsePathStyle = o.UsePathStyle || said.PathStyle
	})
	if t.Config.Region == "" {
		bucket.FollowRegion()
	}
	return bucket, nil
}

// checkNamedEndpoint refuses to let a catalog send our signed requests, with their session token, anywhere but to
// Amazon S3 or to the host that the user has already named.
func checkNamedEndpoint(text string, catalog *url.URL) error {
	endpoint, err := parseServer(text)
	if err != nil || endpoint.User != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return errors.New("the catalog's s3.endpoint is not a server's URL: set the sink's endpoint")
	}
	host := strings.ToLower(endpoint.Hostname())
	switch {
	case endpoint.Scheme == "https" && amazonS3.MatchString(host),
		host == catalog.Hostname() && (endpoint.Scheme == "https" || catalog.Scheme == "http"),
		isLoopback(endpoint) && isLoopback(catalog):
		return nil
	}
	return fmt.Errorf("the catalog says that the table's files are at %s://%.200s, where AWS credentials are not sent on its word alone: "+
		"if that is right, set it as the sink's endpoint", endpoint.Scheme, logging.Printable(endpoint.Host))
}

func isLoopback(server *url.URL) bool {
	address, err := netip.ParseAddr(server.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(server.Hostname(), "localhost")
}
