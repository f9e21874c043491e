package stage

import (
	"cmp"
	"testing"
)

func TestCompareVersions(t *testing.T) {
	ordered := []string{"", "-10", "-9.5", "-9", "0", "0.05", "0.5", "9", "9.1", "10", "9999999999999999999999999", "10000000000000000000000000"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := CompareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%q and %q gave %d", a, b, got)
			}
		}
	}
}
