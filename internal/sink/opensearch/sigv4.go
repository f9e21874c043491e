package opensearch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"source-sqs/internal/fault"
	"source-sqs/internal/sink"
)

// A signer signs requests for Amazon OpenSearch Service.
type signer struct {
	service, region string
	credentials     aws.CredentialsProvider
	v4              *v4.Signer
}

func newSigner(service string, cfg aws.Config) (*signer, error) {
	if cfg.Region == "" || cfg.Credentials == nil {
		return nil, errors.New("sink.sigv4 needs an AWS region and credentials")
	}
	return &signer{service, cfg.Region, cfg.Credentials, v4.NewSigner()}, nil
}

func (s *signer) sign(request *http.Request, body []byte) error {
	keys, err := s.credentials.Retrieve(request.Context())
	if err != nil {
		failure := fmt.Errorf("no AWS keys to sign with: %s", fault.Cause(err))
		if fault.Lasting(err) {
			return sink.Lasting(fmt.Errorf("%w: check the credentials, and that sts_role_arn trusts them", failure))
		}
		return failure
	}

	// Serverless demands the hash in a header, and refuses a signature that covers Content-Length.
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	length := request.ContentLength
	request.ContentLength = 0
	err = s.v4.SignHTTP(request.Context(), keys, request, hash, s.service, s.region, time.Now())
	request.ContentLength = length
	return err
}
