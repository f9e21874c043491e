package spec_test

import (
	"strings"
	"testing"

	"source-sqs/spec"
)

func TestFlowRefusesABindingsOwnRegionAndRole(t *testing.T) {
	for field, value := range map[string]string{"region": "eu-west-1", "roleArn": "arn:aws:iam::123456789012:role/reader", "externalId": "hidden-value"} {
		_, err := spec.ParseBinding([]byte(`{"queueUrl":"https://sqs.eu-west-1.amazonaws.com/123456789012/orders","` + field + `":"` + value + `"}`))
		if err == nil || !strings.Contains(err.Error(), field+" does not work in a Flow binding") || strings.Contains(err.Error(), value) {
			t.Errorf("%s gave %v", field, err)
		}
		if strings.Contains(string(spec.BindingSchema()), `"`+field+`"`) {
			t.Errorf("Flow's form has %s", field)
		}
	}
}
