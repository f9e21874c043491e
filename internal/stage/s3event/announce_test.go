package s3event

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"source-sqs/internal/object"
)

func FuzzAnnouncedKeysAreReadBack(f *testing.F) {
	for _, key := range []string{"a", "dt=1/a b+c%2Fé", "\"\\\r\n<&>", "100%"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if key == "" || strings.HasSuffix(key, "/") || !utf8.ValidString(key) {
			t.Skip()
		}
		got, _ := Parse(Announce("bucket", "us-east-1", object.Info{Key: key, Size: 1, ETag: `"e-2"`}))
		if want := []Object{{Bucket: "bucket", Key: key, etag: "e-2"}}; !reflect.DeepEqual(got.Objects, want) {
			t.Errorf("%q gave %+v", key, got)
		}
	})
}

func FuzzFromReferences(f *testing.F) {
	for _, text := range []string{`{"bucket":"b","key":"k","etag":null,"version":"v"}`, `{"bucket":"b","key":"d/"}`, `null`, `{"key":1}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := FromReferences([]string{text}); err == nil && (len(n.Objects) == 1) == (n.Skipped != "") {
			t.Errorf("%q gave %+v", text, n)
		}
	})
}
