package sqsmodel_test

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/sqs/sqsmodel"
)

// prefixes maps what comes before /ACCOUNT/NAME to the region that it names.
func prefixes() map[string]string {
	return map[string]string{
		"https://sqs.us-east-2.amazonaws.com":                          "us-east-2",
		"HTTPS://SQS.US-EAST-2.AMAZONAWS.COM:443":                      "us-east-2",
		"https://sqs.eu-west-1.api.aws":                                "eu-west-1",
		"https://ap-southeast-2.queue.amazonaws.com":                   "ap-southeast-2",
		"https://queue.amazonaws.com":                                  "us-east-1",
		"https://sqs.cn-north-1.amazonaws.com.cn":                      "cn-north-1",
		"https://sqs.cn-north-1.api.amazonwebservices.com.cn":          "cn-north-1",
		"https://cn-northwest-1.queue.amazonaws.com.cn":                "cn-northwest-1",
		"https://sqs.us-gov-west-1.amazonaws.com":                      "us-gov-west-1",
		"https://sqs-fips.us-west-2.amazonaws.com":                     "us-west-2",
		"https://sqs.eusc-de-east-1.amazonaws.eu":                      "eusc-de-east-1",
		"https://sqs.us-iso-east-1.c2s.ic.gov":                         "us-iso-east-1",
		"https://sqs.us-isob-east-1.sc2s.sgov.gov":                     "us-isob-east-1",
		"https://sqs.eu-isoe-west-1.cloud.adc-e.uk":                    "eu-isoe-west-1",
		"https://sqs.us-isof-south-1.csp.hci.ic.gov":                   "us-isof-south-1",
		"https://vpce-0a1b-c2d3.sqs.us-west-1.vpce.amazonaws.com":      "us-west-1",
		"http://sqs.eu-west-2.localhost.localstack.cloud:4566":         "eu-west-2",
		"http://eu-west-2.queue.localhost.localstack.cloud:4566":       "eu-west-2",
		"http://localhost.localstack.cloud:4566/queue/eu-west-2":       "eu-west-2",
		"https://message-queue.api.cloud.yandex.net/b1gvlrnlei4l5idm9": "ru-central1",
		"https://sqs.mnq.fr-par.scaleway.com":                          "fr-par",
		"http://localhost.localstack.cloud:4566":                       "",
		"http://localhost:9324/context":                                "",
		"http://[::1]:9324":                                            "",
		"http://my-host-1.example.com":                                 "",
		"http://sqs.internal":                                          "",
	}
}

func TestEveryFormOfURL(t *testing.T) {
	for prefix, region := range prefixes() {
		for name, fifo := range map[string]bool{"My_queue-1": false, "orders.fifo": true} {
			for _, account := range []string{"012345678901", "project-6f1c", "queue"} {
				url := prefix + "/" + account + "/" + name
				want := sqsmodel.Queue{URL: url, Name: name, Region: region, Account: account, FIFO: fifo}
				if got, err := sqsmodel.ParseURL(url); err != nil || got != want {
					t.Errorf("got %+v, %v; want %+v", got, err, want)
				}
			}
		}
	}
}

func TestWhatIsNoQueueURL(t *testing.T) {
	const account = "https://sqs.us-east-1.amazonaws.com/123456789012/"
	for text, want := range map[string]string{
		"":                                  "is not a queue's URL",
		"orders":                            "is not a queue's URL",
		"sqs.us-east-1.amazonaws.com/1/q":   "is not a queue's URL",
		"arn:aws:sqs:us-east-1:1:orders":    "is an ARN",
		"https://me:hunter2@localhost/1/q":  "password",
		"https://localhost":                 "does not end in a queue's name",
		account:                             "does not end in a queue's name",
		account + "orders/":                 "does not end in a queue's name",
		account + "orders.FIFO":             "does not end in a queue's name",
		account + "%6Frders":                "does not end in a queue's name",
		account + strings.Repeat("q", 81):   "does not end in a queue's name",
		account + strings.Repeat("q/", 2e3): "too long",
		account + "orders\r\n":              "line break",
		account + "orders?x=1":              "console",
	} {
		if _, err := sqsmodel.ParseURL(text); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestRegionOf(t *testing.T) {
	for text, want := range map[string]string{
		"arn:aws-cn:sqs:cn-north-1:123456789012:q.fifo": "cn-north-1",
		"https://sqs.eu-west-1.amazonaws.com/1/q":       "eu-west-1",
		"arn:aws:sns:us-east-1:123456789012:topic":      "",
		"orders": "",
	} {
		if got := sqsmodel.RegionOf(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for prefix := range prefixes() {
		f.Add(prefix + "/123456789012/orders.fifo")
	}
	f.Add("arn:aws:sqs:us-east-1:123456789012:orders")
	f.Fuzz(func(t *testing.T, text string) {
		region, name := sqsmodel.RegionOf(text), sqsmodel.QueueName(text)
		q, err := sqsmodel.ParseURL(text)
		if err == nil && (q.URL != text || q.Name != name || name == "" || q.Region != region) {
			t.Errorf("%q gave %+v, but name %q and region %q", text, q, name, region)
		}
	})
}
