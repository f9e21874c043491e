// These tests cover the documents and responses that Flow receives.
package flow_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
