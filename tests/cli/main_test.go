// These tests cover the commands, the configuration and the manual.
package cli_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
