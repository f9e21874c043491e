package sqswire

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

func TestSignerAgreesWithTheSDK(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	ours := signer{region: "eu-west-1"}
	for range 500 {
		endpoint := pick("https://sqs.eu-west-1.amazonaws.com/", "http://127.0.0.1:9324/", "http://[::1]:81/a b/é~:/")
		template, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, nil)
		if err != nil {
			t.Fatal(err)
		}
		c := Client{template: template}
		keys := aws.Credentials{SecretAccessKey: pick("one", "two/+"), SessionToken: pick("", "to/ken==", strings.Repeat("long", 1000))}
		keys.AccessKeyID = "AKID" + keys.SecretAccessKey[:3] // the SDK caches its signing keys by this
		payload := []byte(pick("{}", `{"QueueUrl":"é"}`))
		now := time.Unix(1_800_000_000+random.Int64N(3*86400), 0)

		got := c.newRequest(t.Context(), pick("AmazonSQS.ReceiveMessage", "AmazonSQS.DeleteMessageBatch"), payload)
		want, digest := got.Clone(t.Context()), sha256.Sum256(payload)
		if err := v4.NewSigner().SignHTTP(t.Context(), keys, want, hex.EncodeToString(digest[:]), "sqs", ours.region, now); err != nil {
			t.Fatal(err)
		}
		if ours.sign(got, payload, keys, now); !maps.EqualFunc(got.Header, want.Header, slices.Equal) {
			t.Fatalf("%s has\n%v\nwant\n%v", endpoint, got.Header, want.Header)
		}
	}
}
