package stage

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"source-sqs/document"
	"source-sqs/spec"
	"source-sqs/tests/buckettest"
)

const testKey = "0123456789abcdef0123456789abcdef"

func cardAndEmail() spec.Mask { return spec.Mask{"card": spec.MaskDrop, "email": spec.MaskHash} }

func hashOf(text string) string {
	mac := hmac.New(sha256.New, []byte(testKey))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func TestMask(t *testing.T) {
	s := bind(t, Options{DeadLetters: true}, spec.Binding{Mask: cardAndEmail()})
	for body, want := range map[string]string{
		`{"card":1}`:                                    `0:{}`,
		`{"CARD":1,"a":2,"Card":{"x":[3]}}`:             `0:{"a":2}`,
		`{"a":[{"card":1,"b":{"\u0063ard":2}},"card"]}`: `0:{"a":[{"b":{}},"card"]}`,
		`{"Email":"\u00e9"}`:                            `0:{"Email":"` + hashOf("é") + `"}`,
		`{"email":{"card": 1.50}}`:                      `0:{"email":"` + hashOf(`{"card":1.50}`) + `"}`,
		`{"note":"a \"card\" game, card: ace"}`:         `0:{"note":"a \"card\" game, card: ace"}`,
		`{"card":"{\"email\":1}"}`:                      `0:{}`,

		`{"note":"{\"Card\" : 1}"}`:              "fails:mask",
		`{"note":"\"{\\\"card\\\":1}\""}`:        "fails:mask",
		`{"note":"{\"\\u0063ard\":1}"}`:          "fails:mask",
		`{"note":"5\" disc {'email': 'a@b.c'}"}`: "fails:mask",
		`[{"card":1}]`:                           "fails:mask",
		`{"card":"4111","total":`:                "fails:mask",
	} {
		if got := outputs(t, s, withBody(body)); got != want {
			t.Errorf("%s gave %s, want %s", body, got, want)
		}
	}
}

func TestMaskCoversWhatTheSenderPutsInMeta(t *testing.T) {
	const attributes = `,"card":"SECRET","MessageAttributes":{"Email":{"Type":"String","Value":"SECRET"}}`
	m := withBody(envelope(`{"card":"SECRET","items":[{"_meta":{"card":"SECRET"},"key":"SECRET"}]}`, attributes))
	m.Attributes = []document.Attribute{textAttribute("card", "SECRET"), {Name: "email", DataType: "Binary", Value: []byte("SECRET")}, textAttribute("kind", "order")}
	fields := cardAndEmail()
	fields["key"], fields["messageId"] = spec.MaskDrop, spec.MaskDrop
	results, err := collect(bind(t, Options{}, spec.Binding{Unwrap: []spec.Wrapper{spec.WrapperSNS}, Split: ".items", Mask: fields}).Run(t.Context(), m))
	if err != nil || len(results[0].Outputs) != 1 {
		t.Fatalf("got %+v and %v", results, err)
	}
	out := results[0].Outputs[0]
	if text := string(out.Document); strings.Contains(text, "SECRET") || !json.Valid(out.Document) || !strings.Contains(text, `"messageId":"id"`) {
		t.Errorf("the document is %s", text)
	}
	if want := []document.Attribute{textAttribute("email", hashOf("SECRET")), textAttribute("kind", "order")}; out.Message.Body != nil || !reflect.DeepEqual(out.Message.Attributes, want) {
		t.Errorf("the message is %+v", out.Message)
	}
}

func TestMaskedValuesReachNoDeadLetter(t *testing.T) {
	server := buckettest.Start(t)
	server.Put("k", `{"card":"SECRET",`+"\n"+`{"card":"SECRET","n":1}`)
	const notification = `{"s3Bucket":"` + buckettest.Name + `","s3ObjectKey":["k"]}`
	objects := spec.Binding{Unwrap: []spec.Wrapper{spec.WrapperS3Event}, PayloadBuckets: []string{buckettest.Name}, Split: "lines", Mask: cardAndEmail()}
	masking := SinkRule{Name: "masking", Mask: cardAndEmail()}
	for name, c := range map[string]struct {
		sinks      []SinkRule
		binding    spec.Binding
		body, want string
	}{
		"after the mask, the letter is masked":    {nil, spec.Binding{Mask: cardAndEmail(), Key: ".id"}, `{"card":"SECRET","n":1}`, `letter:key:{"n":1}`},
		"before the mask, the message stays":      {nil, spec.Binding{Mask: cardAndEmail(), Split: "json"}, `{card:SECRET`, "fails:split"},
		"an object's letter has its notification": {nil, objects, notification, "letter:mask:" + notification + ` 0:{"n":1}`},
		"a sink's letter has that sink's mask":    {[]SinkRule{{Mask: cardAndEmail(), Transform: "1"}}, spec.Binding{}, `{"card":"SECRET"}`, "letter:transform:{}"},
		"every sink masks, so the message stays":  {[]SinkRule{masking}, spec.Binding{Key: ".id"}, `{"card":"SECRET"}`, "fails:key"},
		"a key must not be a sink's masked value": {[]SinkRule{masking}, spec.Binding{Key: `"user/" + .email`}, `{"email":"SECRET"}`, "fails:mask"},
		"a sink's mask leaves the others' copies": {[]SinkRule{masking, {}}, spec.Binding{}, `{"card":1}`, `0:{} 1:{"card":1}`},
	} {
		s := bind(t, Options{S3: server.Account.Payloads(), Sinks: c.sinks, DeadLetters: true}, c.binding)
		if got := outputs(t, s, withBody(c.body)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		results, _ := collect(s.Run(t.Context(), withBody(c.body)))
		for _, result := range results {
			for _, out := range result.Outputs {
				if text := fmt.Sprintf("%s %s %+v", out.Document, out.Message.Body, out.Rejection); strings.Contains(text, "SECRET") {
					t.Errorf("%s: an output has %s", name, text)
				}
			}
		}
	}
}

// maskValue is the mask's rule, on a decoded value.
func maskValue(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = maskValue(value[i])
		}
	case map[string]any:
		for name, member := range value {
			if value[name] = maskValue(member); strings.EqualFold(name, "card") {
				delete(value, name)
			}
		}
	}
	return value
}

// FuzzMask compares the mask with the same rule applied to encoding/json's reading of the document.
func FuzzMask(f *testing.F) {
	for _, body := range []string{`{"card":1,"a":[{"Card":{},"b":"\"card\""}],"_meta":{"card":2,"CARD":3}}`, `{"a":"\"card\":"}`, `{"a":"\\ud83d\\u0022'"}`, "text"} {
		f.Add(body)
	}
	m, _ := newMask(spec.Mask{"card": spec.MaskDrop}, "")
	decode := func(t *testing.T, text []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil || !json.Valid(text) {
			t.Fatalf("%s is not JSON: %v", text, err)
		}
		return value
	}
	f.Fuzz(func(t *testing.T, body string) {
		doc := new(document.Encoder).Append(nil, "q", withBody(body))
		masked, err := m.apply(nil, doc, func([]byte) {})
		if err == nil && !reflect.DeepEqual(decode(t, masked), maskValue(decode(t, doc))) {
			t.Errorf("%s gave %s", doc, masked)
		}
	})
}

func TestADotIsPartOfANameOnlyIfItIsEscaped(t *testing.T) {
	refused := false
	spec.Mask{"user.email": spec.MaskDrop}.Check(func(_, _ string) { refused = true })
	s := bind(t, Options{}, spec.Binding{Mask: spec.Mask{`user\.email`: spec.MaskDrop}})
	if got := outputs(t, s, withBody(`{"user.email":1,"n":2}`)); !refused || got != `0:{"n":2}` {
		t.Errorf("got %s, and a path is refused: %v", got, refused)
	}
}

func TestMaskRejectsTheLinesOfAValueThatSpansThem(t *testing.T) {
	s := bind(t, Options{DeadLetters: true}, spec.Binding{Split: "lines", Mask: cardAndEmail()})
	for body, wantStored := range map[string]string{
		"{\n \"card\": {\n  \"number\": \"SECRET\"\n }\n}":                      `"body":"{"`,
		"{\"card\":\n \"SECRET\"\n}\n{\"id\":1}\n{\"id\":2}":                    `"id":2`,
		"{\"id\":1}\n{\"card\": [\n{\"n\":\"SECRET\"},\n{\"n\":\"SECRET\"}\n]}": `"id":1`,
		"{\"card\":\"SECRET\n{\"id\":1}":                                        `"id":1`,
	} {
		results, err := collect(s.Run(t.Context(), withBody(body)))
		var stored []byte
		for _, result := range results {
			for _, out := range result.Outputs {
				stored = append(stored, out.Document...)
			}
		}
		if err != nil || bytes.Contains(stored, []byte("SECRET")) || !bytes.Contains(stored, []byte(wantStored)) {
			t.Errorf("%q gave %s and %v, want %s and no secret", body, stored, err, wantStored)
		}
	}
}

func TestATableReadAsTextDoesNotPassAMask(t *testing.T) {
	for _, c := range []struct{ split, body, want string }{
		{"", "id,email\n1,a@x\n", "fails:mask"},
		{"", "Title\r\"id\";\"Email\"\r1;a@x", "fails:mask"},
		{"lines", "id\tuser.email\n1\ta@x\n2\tb@x", "fails:mask"},
		{"lines", "\"email\"\na@x", "fails:mask"},
		{"lines", "Title\nid | email\n1 | a@x", `0:{"body":"Title"} fails:mask`},
		{"lines", "sent an email, twice\nok, loaded app.email", `0:{"body":"sent an email, twice"} 0:{"body":"ok, loaded app.email"}`},
		{"", `{"by":["sms","email","post"]}`, `0:{"by":["sms","email","post"]}`},
		{"csv", "id,email\n1,a@x", `0:{"id":"1"}`},
	} {
		fields := spec.Mask{"email": spec.MaskDrop}
		for _, s := range []*Stages{
			bind(t, Options{DeadLetters: true}, spec.Binding{Split: c.split, Mask: fields}),
			bind(t, Options{DeadLetters: true, Sinks: []SinkRule{{Mask: fields}}}, spec.Binding{Split: c.split}),
		} {
			if got := outputs(t, s, withBody(c.body)); got != c.want {
				t.Errorf("%q gave %s, want %s", c.body, got, c.want)
			}
		}
	}
}

func TestOtherSpellingsOfAMaskedName(t *testing.T) {
	fields := spec.Mask{"c-ip": spec.MaskDrop, "cs(User-Agent)": spec.MaskDrop, "_id?": spec.MaskDrop, "email": spec.MaskDrop, `to\.email`: spec.MaskHash}
	s := bind(t, Options{}, spec.Binding{Mask: fields})
	outputs(t, s, withBody(`{"email":1,"user_email":2,"email.sent":3}`)) // or they would be taken to stand for it
	for name, want := range map[string]spec.MaskAction{
		"c-ip": spec.MaskDrop, "c_ip": spec.MaskDrop, "cs_user_agent": spec.MaskDrop, "user.Email": spec.MaskDrop, "a.to.email": spec.MaskHash,
		"id": "", "user_email": "", "email.sent": "",
	} {
		member := map[spec.MaskAction]string{"": quote(name) + `:"x"`, spec.MaskHash: quote(name) + ":" + quote(hashOf("x"))}[want]
		if got := outputs(t, s, withBody("{"+quote(name)+`:"x"}`)); got != "0:{"+member+"}" || fields.Action(name) != want {
			t.Errorf("%s gave %s and %q, want %q", name, got, fields.Action(name), want)
		}
	}
}

func TestANameThatABindingAndItsSinkHashIsHashedOnce(t *testing.T) {
	token := strings.Repeat("a", 64) // has the form of a hash, but the binding has not made it
	ofSink := spec.Mask{"Email": spec.MaskHash, "token": spec.MaskHash}
	s := bind(t, Options{Sinks: []SinkRule{{Mask: ofSink}}}, spec.Binding{Mask: cardAndEmail()})
	got := outputs(t, s, withBody(`{"email":"a@b.c","token":"`+token+`"}`))
	if want := `0:{"email":"` + hashOf("a@b.c") + `","token":"` + hashOf(token) + `"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
