// These tests cover delivery to each sink.
package sinks_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
