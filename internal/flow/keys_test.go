package flow

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"source-sqs/internal/logging"
)

func TestValidateChecksTheCollectionsKey(t *testing.T) {
	a := newAccount(t, "orders")
	resource := fmt.Sprintf(`{"queueUrl":%q,"split":"lines"}`, a.urls[0])
	inJSON := func(binding, rest string) string {
		return `{"validate":{"config":` + a.config("") + `,"bindings":[{"resourceConfig":` + resource + binding + `}]` + rest + `}}`
	}
	const (
		linked  = `,"linkedCollections":[{"key":["/_meta/messageId"]},{"key":["/id"]}]`
		refusal = "use the key [/_meta/messageId, /_meta/part]"
	)
	for name, c := range map[string]struct {
		request        string
		refused, warns bool
	}{
		"JSON":                 {request: inJSON(`,"collection":{"key":["/_meta/messageId"]}`, ""), refused: true},
		"JSON, with the part":  {request: inJSON(`,"collection":{"key":["/_meta/messageId","/_meta/part"]}`, "")},
		"JSON, with no key":    {request: inJSON(`,"collection":{}`, ""), warns: true},
		"linked, by default":   {request: inJSON(`,"collection":{}`, linked), refused: true},
		"linked, by index":     {request: inJSON(`,"collectionIndex":1`, linked)},
		"linked, out of range": {request: inJSON(`,"collectionIndex":2`, linked), warns: true},
	} {
		var log bytes.Buffer
		err := Serve(t.Context(), Options{In: strings.NewReader(c.request), Out: io.Discard, Log: logging.New(&log, "text", "warn")})
		if (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v", name, err)
		}
		if strings.Contains(log.String(), "Cannot check the collection's key") != c.warns {
			t.Errorf("%s: logged %q", name, &log)
		}
	}
}
