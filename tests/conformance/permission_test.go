package conformance

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func (q queue) addPermission(label string, accounts []string, actions ...string) error {
	_, err := q.client.AddPermission(q.Context(), &sqs.AddPermissionInput{QueueUrl: q.url, Label: &label, AWSAccountIds: accounts, Actions: actions})
	return err
}

func (q queue) removePermission(label string) error {
	_, err := q.client.RemovePermission(q.Context(), &sqs.RemovePermissionInput{QueueUrl: q.url, Label: &label})
	return err
}

// wantPolicy checks the whole policy. In a statement, QUEUE stands for the queue's ARN.
func (q queue) wantPolicy(statements ...string) {
	q.Helper()
	all := q.attributes()
	wantText := `{"Version":"2012-10-17","Id":"QUEUE/SQSDefaultPolicy","Statement":[` + strings.Join(statements, ",") + `]}`
	var got, want any
	q.must(json.Unmarshal([]byte(all["Policy"]), &got))
	q.must(json.Unmarshal([]byte(strings.ReplaceAll(wantText, "QUEUE", all["QueueArn"])), &want))
	if !reflect.DeepEqual(got, want) {
		q.Errorf("the policy is %v, want %v", got, want)
	}
}

func TestPermissionsEditThePolicy(t *testing.T) {
	const (
		producer = `{"Sid":"producer","Effect":"Allow","Resource":"QUEUE","Action":"SQS:SendMessage",
			"Principal":{"AWS":"arn:aws:iam::111122223333:root"}}`
		consumers = `{"Sid":"consumers","Effect":"Allow","Resource":"QUEUE","Action":["SQS:ReceiveMessage","SQS:DeleteMessage"],
			"Principal":{"AWS":["arn:aws:iam::111122223333:root","arn:aws:iam::444455556666:root"]}}`
	)
	onBothServers(t, nil, func(q queue) {
		q.must(q.addPermission("producer", []string{"111122223333"}, "SendMessage"))
		q.must(q.addPermission("consumers", []string{"111122223333", "444455556666"}, "ReceiveMessage", "DeleteMessage"))
		q.wantPolicy(producer, consumers)
		q.must(q.removePermission("producer"))
		q.wantPolicy(consumers)
		q.must(q.removePermission("consumers"))
		q.want(q.attributes(), attributes{"Policy": ""})
	})
}

func TestInvalidPermissionsAreRefused(t *testing.T) {
	onBothServers(t, nil, func(q queue) {
		account := []string{"111122223333"}
		q.must(q.addPermission("taken", account, "*"))
		q.wantCode(q.addPermission("taken", account, "SendMessage"), "InvalidParameterValue")
		q.wantCode(q.addPermission("owner", account, "DeleteQueue"), "InvalidParameterValue")
		q.wantCode(q.addPermission("many", account, slices.Repeat([]string{"SendMessage"}, 8)...), "OverLimit")
		q.wantCode(q.removePermission("missing"), "InvalidParameterValue")
	})
}
