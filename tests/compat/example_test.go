package compat_test

import (
	"os/exec"
	"testing"
)

func TestTheReleasedGoExampleCompiles(t *testing.T) {
	t.Parallel()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "./"+fixture(release, "example")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
