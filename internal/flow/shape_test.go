package flow

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestARequestThatIsNestedWronglySaysWhatIsMissing(t *testing.T) {
	for text, want := range map[string]string{
		`{"open":{"config":{}}}`: `open.capture.config, is missing: write the request as {"open":{"capture":{"config":`,
		`{"open":{"capture":{"config":{},"bindings":[{"resource":{}}]}}}`: "bindings[0]: resourceConfig is missing",
		`{"validate":{"capture":{"config":{}}}}`:                          "validate.config, is missing",
		`{"discover":{"region":"us-east-1"}}`:                             "discover.config, is missing",
	} {
		err := Serve(t.Context(), options(t, strings.NewReader(text), io.Discard))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
