package connect

import "testing"

func TestOnlyACustomEndpointIsAskedForARole(t *testing.T) {
	for url, want := range map[string]bool{
		"https://vpce-0a1b.sqs.us-east-1.vpce.amazonaws.com": true,
		"https://sqs.cn-north-1.amazonaws.com.cn:443/":       true,
		"https://sqs.eu-west-1.api.aws":                      true,
		"http://localhost:4566":                              false,
		"http://sqs.us-east-1.localhost.localstack.cloud":    false,
	} {
		if got := awsHost.MatchString(url); got != want {
			t.Errorf("%s taken for AWS's: %v", url, got)
		}
	}
}
