package deadletter

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
)

func TestTakingLettersOutKeepsTheFilesForm(t *testing.T) {
	const a, b, c = `{"failedData":{"id":"é"}}`, `{ "failedData": {}, "other": 1.0 }`, `{"failedData":{"id":"c"}}`
	wrap := func(entries string) []byte { return []byte("{\"dlqObjects\": [\r\n\t" + entries + "\r\n]}\r\n") }
	for _, form := range []encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		for want, positions := range map[string][]int{b + ",\r\n\t" + c: {1}, a + ",\r\n\t" + c: {2}, b: {1, 3}} {
			path := filepath.Join(t.TempDir(), "letters.json")
			if err := os.WriteFile(path, must(form.NewEncoder().Bytes(wrap(a+",\r\n\t"+b+",\r\n\t"+c))), 0o600); err != nil {
				t.Fatal(err)
			}
			r := must(NewReader(connect.Account{}, config.DLQ{URL: "file:" + path}))
			file := must(r.Files(t.Context()))[0]
			var digest Digest
			if err := r.Read(t.Context(), file, func(c *Content) { digest = c.Digest }); err != nil {
				t.Fatal(err)
			}
			deleted := must(r.TakeOut(t.Context(), file, digest, positions, nil))
			if _, err := r.TakeOut(t.Context(), file, digest, []int{1}, nil); err == nil {
				t.Error("a letter was taken out of a file that had changed")
			}
			if got := must(os.ReadFile(path)); deleted || !bytes.Equal(got, must(form.NewEncoder().Bytes(wrap(want)))) || must(os.Stat(path)).Mode()&0o077 != 0 {
				t.Errorf("without %v, the file in %v has %q, or is not private", positions, form, got)
			}
		}
	}
}
