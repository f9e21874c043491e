package triage

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyRealChangesAreCounted(t *testing.T) {
	c := newFieldChanges()
	c.compare([]byte(`{"same":{"b":"\u0041","a":1},"n":1,"gone":null,"_meta":{}}`), []byte(`{"same":{"a":1,"b":"A"},"n":2,"new":null,"_meta":{"key":"1"}}`))
	if got := fmt.Sprint(*c); got != "{map[new:1] map[n:1] map[gone:1] false}" {
		t.Errorf("got %s", got)
	}
}

func TestChangedNamesAreBounded(t *testing.T) {
	c := newFieldChanges()
	for n := range 2 * maxChangedNames {
		c.compare([]byte(`{}`), fmt.Appendf(nil, `{"%d%s":1}`, n, strings.Repeat("x", 1000)))
	}
	if size := len(fmt.Sprint(c.Added)); len(c.Added) != maxChangedNames || !c.Truncated || size > 2*maxChangedNames*maxChangedNameLength {
		t.Errorf("got %d names in %d bytes", len(c.Added), size)
	}
}
