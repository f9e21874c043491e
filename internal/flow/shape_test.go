package flow

import (
	"fmt"
	"strings"
	"testing"
)

func TestARequestThatIsNestedWronglySaysWhatIsMissing(t *testing.T) {
	for text, want := range map[string]string{
		`{"open":{"config":{}}}`: `no open.capture.config: write it as {"open":{"capture":{"config":`,
		`{"open":{"capture":{"config":{},"bindings":[{"resource":{}}]}}}`: "no open.capture.bindings[0].resourceConfig",
		`{"validate":{"capture":{"config":{}}}}`:                          "no validate.config",
		`{"discover":{"region":"us-east-1"}}`:                             "no discover.config",
	} {
		req, err := newJSONCodec(strings.NewReader(text)).read()
		if err == nil {
			err = req.checkShape()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
