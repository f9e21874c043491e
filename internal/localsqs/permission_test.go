package localsqs_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/localsqs"
)

func (r *fixture) addPermission(label string) error {
	_, err := r.client.AddPermission(r.t.Context(), &sqs.AddPermissionInput{
		QueueUrl: r.url, Label: &label, AWSAccountIds: []string{"111122223333"}, Actions: []string{"SendMessage"},
	})
	return err
}

func TestPermissionsKeepTheRestOfAPolicy(t *testing.T) {
	const statement = `{"Effect":"Deny","Principal":"*","Action":"sqs:*","Condition":{"Bool":{"aws:SecureTransport":"false"}}}`
	r := newFixture(t, "other", localsqs.Options{}).another("q", map[string]string{"Policy": `{"Id":"tls", "Statement": ` + statement + `}`})
	r.must(r.addPermission("producer"))
	_, err := r.client.RemovePermission(t.Context(), &sqs.RemovePermissionInput{QueueUrl: r.url, Label: new("producer")})
	r.must(err)

	out, err := r.client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: r.url, AttributeNames: []types.QueueAttributeName{"Policy"}})
	r.must(err)
	if got, want := out.Attributes["Policy"], `{"Id":"tls","Statement":[`+statement+`]}`; got != want {
		t.Errorf("the policy is %s, want %s", got, want)
	}
}

func TestAMalformedPolicyCannotBeEdited(t *testing.T) {
	for _, policy := range []string{`{`, `null`, `[]`} {
		r := newFixture(t, "other", localsqs.Options{}).another("q", map[string]string{"Policy": policy})
		r.wantCode(r.addPermission("producer"), "InvalidAttributeValue")
	}
}
