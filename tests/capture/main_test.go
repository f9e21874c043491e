// These tests cover a running capture: stopping, credentials, routing and metrics.
package capture_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
