package jq

import "testing"

func TestASinksTransformKeepsTheKeyAndTime(t *testing.T) {
	const meta = `"_meta":{"messageId":"m","key":"k","time":"2021-01-01T00:00:00Z"}}`
	for _, transform := range []string{`del(.card)`, `{n}`, `{n, _meta: {key: "other"}}`} {
		result, err := apply(t, Source{Transform: transform, KeepStamps: true}, `{"n":1,"card":2,`+meta)
		if want := `{"n":1,` + meta; err != nil || string(result.Document) != want {
			t.Errorf("%s gives %s, %v, want %s", transform, result.Document, err, want)
		}
	}
}
