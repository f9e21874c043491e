package flow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
)

func TestARequestThatIsNestedWronglySaysWhatIsMissing(t *testing.T) {
	for text, want := range map[string]string{
		`{"open":{"config":{}}}`: `open.capture.config, is missing: write the request as {"open":{"capture":{"config":`,
		`{"open":{"capture":{"config":{},"bindings":[{"resource":{}}]}}}`: "bindings[0]: resourceConfig is missing",
		`{"validate":{"capture":{"config":{}}}}`:                          "validate.config, is missing",
		`{"discover":{"region":"us-east-1"}}`:                             "discover.config, is missing",
	} {
		req, err := newJSONCodec(strings.NewReader(text)).read()
		if err == nil {
			err = req.checkShape()
		}
		if err == nil {
			_, _, err = req.Open.Capture.load(logrus.New())
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
