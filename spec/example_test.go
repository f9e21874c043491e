package spec_test

import (
	"fmt"

	"source-sqs/spec"
)

func ExampleParseBinding() {
	const queue = `"queueUrl": "https://sqs.us-east-1.amazonaws.com/123456789012/orders"`

	binding, err := spec.ParseBinding([]byte(`{` + queue + `, "routingKeys": ["order.*"], "onMismatch": "delete"}`))
	fmt.Println(binding.RoutingKeys, binding.OnMismatch == spec.MismatchDelete, err)

	_, err = spec.ParseBinding([]byte(`{` + queue + `, "onMismatch": "drop"}`))
	fmt.Println(err)
	// Output:
	// [order.*] true <nil>
	// invalid binding: onMismatch must be leave or delete
}
