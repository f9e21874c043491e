package replay

import "testing"

func TestOnlyADocumentThatIsSureToAddNoSourceIsSkipped(t *testing.T) {
	known := sources{{"http://q/1/a", "http://q/1/b"}, {"http://q/1/a"}}
	for doc, want := range map[string]bool{
		`{"n":1,"_meta":{"queueUrl":"http://q/1/a"}}`:                       true,
		`{"n":1,"_meta":{"queueUrl":"http://q/1/b"}}`:                       false,
		`{"n":1,"_meta":{"queueUrl":"http://q/1/ab"}}`:                      false,
		`{"queueUrl":"http://q/1/a","_meta":{"queueUrl":"http://q/1/c"}}`:   false,
		`{"_meta":{"queueUrl" : "http://q/1/c"},"queueUrl":"http://q/1/a"}`: false,
		`{"n":1}`: false,
	} {
		if got := known.accountFor([]byte(doc)); got != want {
			t.Errorf("%s gave %t", doc, got)
		}
	}
}
