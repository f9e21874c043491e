package deadletter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/tests/buckettest"
)

func TestABucketWithNoRegionIsFollowedToItsOwn(t *testing.T) {
	for name, refuse := range map[string]http.HandlerFunc{
		"header": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "us-east-1")
			w.WriteHeader(http.StatusMovedPermanently)
		},
		"message": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Message>Wrong region; expecting 'us-east-1'</Message></Error>", http.StatusBadRequest)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := buckettest.Start(t)
			account, s3 := server.Account, httputil.NewSingleHostReverseProxy(must(url.Parse(server.Account.Endpoint)))
			var refused atomic.Int32
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Authorization"), "/us-east-1/") {
					s3.ServeHTTP(w, r)
					return
				}
				refused.Add(1)
				refuse(w, r)
			}))
			defer front.Close()
			account.Endpoint = front.URL
			c := config.DLQ{URL: "s3://bucket/letters"}

			w := must(NewWriter(account, c, "shop"))
			write(t, w, conflict)
			write(t, w, conflict)
			if refused.Load() != 1 {
				t.Errorf("%d calls went to the wrong region, want only the first", refused.Load())
			}
			if err := must(NewWriter(account, c, "shop")).Check(t.Context()); err != nil {
				t.Error(err)
			}
			if files, err := must(NewReader(account, c)).Files(t.Context()); len(files) != 2 {
				t.Errorf("listed %v, and the error is %v", files, err)
			}
			key := server.Keys()[0]
			if content, err := must(locate(account, c)).store.Open(t.Context(), key); err != nil {
				t.Error(err)
			} else {
				content.Close()
			}
			if err := must(locate(account, c)).store.Remove(t.Context(), key); err != nil {
				t.Error(err)
			}

			c.Region = "eu-west-1"
			if err := must(NewWriter(account, c, "shop")).Check(t.Context()); !Permanent(err) || !strings.Contains(fmt.Sprint(err), "set its region to us-east-1") {
				t.Errorf("a region that is stated and wrong gives %v", err)
			}
		})
	}
}

func TestLettersAreStoredAsConfigured(t *testing.T) {
	server := buckettest.Start(t)
	access := connect.Access{ServerSideEncryption: "AES256", StorageClass: "STANDARD_IA"}
	write(t, must(NewWriter(server.Account, config.DLQ{URL: "s3://bucket", Access: access}, "shop")), conflict)
	if header := server.Requests()[0].Header; header.Get("X-Amz-Server-Side-Encryption") != "AES256" || header.Get("X-Amz-Storage-Class") != "STANDARD_IA" {
		t.Errorf("sent %v", header)
	}
}
