package harness

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// MinIO starts a server for this test alone, which takes [AccessKey] and [SecretKey]. Each object is a folder in dir.
func MinIO(t *testing.T) (endpoint, dir string) {
	t.Helper()
	program := os.Getenv("MINIO")
	if program == "" {
		t.Skip("needs MinIO: set MINIO to the path of its server program, or run .ci/run")
	}
	address, dir := FreeAddress(t), t.TempDir()
	server := exec.CommandContext(t.Context(), program, "server", dir, "--address", address, "--quiet")
	server.Env = []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	endpoint = "http://" + address
	Eventually(t, "MinIO to start", func() bool {
		response, err := http.Get(endpoint + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return endpoint, dir
}

// WithAnyKey returns an endpoint that takes any access key, and passes each request to an S3 server with the tests' own.
func WithAnyKey(t *testing.T, endpoint string) string {
	t.Helper()
	target, err := url.Parse(endpoint)
	Must(t, err)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			keys := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
			if err := signer.SignHTTP(t.Context(), keys, r.Out, r.In.Header.Get("X-Amz-Content-Sha256"), "s3", Region, time.Now()); err != nil {
				t.Error(err)
			}
		},
		ErrorLog: log.New(io.Discard, "", 0), // a killed process breaks off its requests
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
