package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/policy"
	"source-sqs/spec"
)

func configured(region, queue string, sink config.Sink) config.File {
	return config.File{Endpoint: spec.Endpoint{Region: region}, Bindings: []spec.Binding{{QueueURL: queue}}, Sink: sink}
}

func statementResources(t *testing.T, file config.File, sid string) []string {
	t.Helper()
	set, err := LeastPrivilegePolicy(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range set.ByPrincipal[policy.Caller].Statement {
		if s.Sid == sid {
			return s.Resource
		}
	}
	return nil
}

func TestQueues(t *testing.T) {
	for _, c := range []struct {
		region, queue, want string
		lookedUp            bool
	}{
		{"eu-west-1", "orders.fifo", "arn:aws:sqs:eu-west-1:*:orders.fifo", true},
		{"us-gov-west-1", "orders", "arn:aws-us-gov:sqs:us-gov-west-1:*:orders", true},
		{"", "https://sqs.cn-north-1.amazonaws.com.cn/123456789012/orders", "arn:aws-cn:sqs:cn-north-1:123456789012:orders", false},
		{"", "arn:aws-iso-b:sqs:us-isob-east-1:123456789012:orders", "arn:aws-iso-b:sqs:us-isob-east-1:123456789012:orders", false},
		{"eusc-de-east-1", "http://localhost:9324/${x}/orders", "arn:aws-eusc:sqs:eusc-de-east-1:*:orders", false},
	} {
		file := configured(c.region, c.queue, config.Sink{})
		file.Bindings = append(file.Bindings, file.Bindings...)
		if got := statementResources(t, file, "Capture"); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s gives %v, want %s", c.queue, got, c.want)
		}
		if got := statementResources(t, file, "FindQueues"); (got != nil) != c.lookedUp {
			t.Errorf("%s may look up %v", c.queue, got)
		}
	}
}

func TestSinks(t *testing.T) {
	const id = "abcdefghijklmnopqrstuvwxyz"
	for want, sink := range map[string]config.Sink{
		"":                                   {URL: "opensearch+https://search.example.com/orders"},
		"arn:aws-cn:s3:::lake/*":             {URL: "s3://lake"},
		"arn:aws-cn:s3:::lake/orders/*":      {URL: "s3://lake/orders"},
		"arn:aws-cn:s3:::lake/year=*":        {URL: "s3://lake/year=%{yyyy}/orders"},
		"arn:aws-cn:sqs:cn-northwest-1:*:to": {URL: "sqs:to", Access: connect.Access{Region: "cn-northwest-1"}},

		"arn:aws-cn:s3:::lake/${*}${?}${$}{aws:userid}/*":           {URL: "s3://lake/*?${aws:userid}"},
		"arn:aws-cn:es:cn-north-1:*:domain/my-logs/orders/_bulk":    {URL: "opensearch+https://vpc-my-logs-" + id + ".cn-north-1.es.amazonaws.com.cn/orders", SigV4: "es"},
		"arn:aws-cn:es:cn-north-1:*:domain/*/${$}orders/_bulk":      {URL: "opensearch+https://search-our-logs.example.com/$orders", SigV4: "es"},
		"arn:aws-cn:aoss:cn-north-1:*:collection/07tjusf2h91cunoch": {URL: "opensearch+https://07tjusf2h91cunoch.cn-north-1.aoss.amazonaws.com/orders", SigV4: "aoss"},
	} {
		if got := strings.Join(statementResources(t, configured("cn-north-1", "orders", sink), "WriteDocuments"), " "); got != want {
			t.Errorf("%s gives %q, want %q", string(sink.URL), got, want)
		}
	}
}

// Whatever is given as a queue or a region, the only wildcard is an unknown account.
func FuzzQueue(f *testing.F) {
	for _, queue := range []string{"orders", "orders*", "", "arn:aws:sqs:*:123456789012:orders", "arn:aws:sqs:us-east-1:123456789012:*", "arn:aws:iam::1:role/a", "https://sqs/1/a?"} {
		f.Add("us-east-1", queue)
	}
	f.Add("*", "orders")
	f.Add("", "orders")
	f.Fuzz(func(t *testing.T, region, queue string) {
		set, err := LeastPrivilegePolicy(configured(region, queue, config.Sink{}))
		if err != nil {
			return
		}
		resource := set.ByPrincipal[policy.Caller].Statement[0].Resource[0]
		fields := strings.Split(resource, ":")
		if len(fields) != 6 || slices.Contains(fields, "") || strings.ContainsAny(fields[3]+fields[5], "*?$/") {
			t.Errorf("%q in %q gives %s", queue, region, resource)
		}
	})
}

func TestStorageOptions(t *testing.T) {
	const account = "arn:aws:kms:eu-west-1:123456789012:"
	for key, want := range map[string]string{
		"1234abcd":               "[arn:aws:kms:*:*:key/1234abcd] map[]",
		account + "key/1234abcd": "[" + account + "key/1234abcd] map[]",
		"alias/lake":             "[arn:aws:kms:*:*:key/*] map[ForAnyValue:StringEquals:map[kms:ResourceAliases:alias/lake]]",
		account + "alias/lake":   "[" + account + "key/*] map[ForAnyValue:StringEquals:map[kms:ResourceAliases:alias/lake]]",
	} {
		access := connect.Access{KMSKeyID: key, ACL: "private"}
		file := configured("eu-west-1", "arn:aws:sqs:eu-west-1:123456789012:orders", config.Sink{URL: "s3://lake", Access: access})
		file.DLQ = config.DLQ{URL: "s3://letters", Access: access}
		set, err := LeastPrivilegePolicy(file)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range set.ByPrincipal[policy.Caller].Statement[1:] {
			got = append(got, fmt.Sprint(s.Action, s.Resource, s.Condition))
		}
		want = "[kms:GenerateDataKey kms:Decrypt] " + want
		const put = "[s3:PutObject s3:PutObjectAcl] [arn:aws:s3:::"
		const get, list = "[s3:GetObject] [arn:aws:s3:::lake/*] map[]", "[s3:ListBucket] [arn:aws:s3:::lake] map[StringLike:map[s3:prefix:*]]"
		if !slices.Equal(got, []string{put + "lake/*] map[]", want, get, list, put + "letters/*] map[]", want}) {
			t.Errorf("%s gives %q", key, got)
		}
	}
}

func TestEachSinkHasItsOwnStatement(t *testing.T) {
	file := configured("eu-west-1", "orders", config.Sink{})
	file.Sinks = []config.Sink{{URL: "s3://lake/orders"}, {URL: "sqs:copy"}}
	set, err := LeastPrivilegePolicy(file)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(set.ByPrincipal[policy.Caller].Statement)
	for _, want := range []string{"[s3:PutObject] [arn:aws:s3:::lake/orders/*]", "[sqs:SendMessage] [arn:aws:sqs:eu-west-1:*:copy]"} {
		if !strings.Contains(got, want) {
			t.Errorf("the policy lacks %s: %s", want, got)
		}
	}
}

func TestDedupeMayReadOnlyItsPrefix(t *testing.T) {
	set, err := LeastPrivilegePolicy(configured("eu-west-1", "orders", config.Sink{URL: "s3://lake/orders/dt=%{yyyy}"}))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(set.ByPrincipal[policy.Caller].Statement)
	for _, want := range []string{
		"[s3:GetObject] [arn:aws:s3:::lake/orders/dt=*]",
		"[s3:ListBucket] [arn:aws:s3:::lake] map[StringLike:map[s3:prefix:orders/dt=*]]",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the policy lacks %s: %s", want, got)
		}
	}
}
