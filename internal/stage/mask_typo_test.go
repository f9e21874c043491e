package stage

import (
	"strconv"
	"strings"
	"testing"

	"source-sqs/document"
	"source-sqs/spec"
)

func dropping(names string) spec.Mask {
	mask := spec.Mask{}
	for name := range strings.FieldsSeq(names) {
		mask[name] = spec.MaskDrop
	}
	return mask
}

func TestAMistypedMaskLeaksNothing(t *testing.T) {
	for _, c := range []struct{ names, body, want string }{
		{"emial", `{"user":{"Email":1}}`, "fails:mask"},
		{"card_number", `{"cardNumbr":1}`, "fails:mask"},
		{"emial", `{"user.email":1}`, "fails:mask"},
		{"emial", `{"note":"{\"email\":1}"}`, "fails:mask"},
		{"emial phone", `{"phones":1,"email":2,"phone":3}`, "fails:mask"},
		{"card", `{"cardNumber":1}`, "fails:mask"},
		{"email", `{"a":{"work_email_2":1}}`, "fails:mask"},
		{"cardnumber", `{"old Card-Number":1}`, "fails:mask"},
		{"email_address", `{"user":{"Email":1}}`, "fails:mask"},
		{"card_no", `{"billing":[{"card_number":1}]}`, "fails:mask"},
		{"card_number", `{"card":{"number":1}}`, "fails:mask"},
		{"customerPhoneNumber", `{"contact.phone":1}`, "fails:mask"},
		{"user_email", `{"note":"{\"emailAddr\":1}"}`, "fails:mask"},
		{"card_number", `{"card":{"card_number":1}}`, `0:{"card":{}}`},
		{"email_address?", `{"email":1}`, `0:{"email":1}`},
		{"user_id last_name card_no", `{"id":1,"user":2,"name":3,"card_type":4,"no":5}`, `0:{"id":1,"user":2,"name":3,"card_type":4,"no":5}`},
		{"card", `{"cardType":1,"card":2,"discard":3}`, `0:{"cardType":1,"discard":3}`},
		{"card?", `{"cardType":1}`, `0:{"cardType":1}`},
		{"emial email", `{"email":1}`, "0:{}"},
		{"email", `{"emails":1,"email":2}`, `0:{"emails":1}`},
		{"email?", `{"emails":1}`, `0:{"emails":1}`},
		{"email?", `{"email":1,"email?":2}`, "0:{}"},
		{"card id name", `{"cart":1,"ip":2,"game":3}`, `0:{"cart":1,"ip":2,"game":3}`},
	} {
		ofBinding := bind(t, Options{DeadLetters: true}, spec.Binding{Mask: dropping(c.names)})
		ofSink := bind(t, Options{DeadLetters: true, Sinks: []SinkRule{{Mask: dropping(c.names)}}}, spec.Binding{})
		for _, s := range []*Stages{ofBinding, ofSink} {
			if got := outputs(t, s, withBody(c.body)); got != c.want {
				t.Errorf("%s in %s gave %s, want %s", c.names, c.body, got, c.want)
			}
		}
	}
}

func TestANameThatHasMatchedIsNotMistyped(t *testing.T) {
	s := bind(t, Options{}, spec.Binding{Mask: dropping("email")})
	m := withBody("{}")
	m.Attributes = []document.Attribute{textAttribute("e-mails", "SECRET")}
	results, _ := collect(s.Run(t.Context(), m))
	if failure := results[0].Failure; failure == nil || s.Showable(&results[0]) != nil {
		t.Fatalf("got %+v", results[0])
	} else if reason := failure.Reason; !strings.Contains(reason, `"e-mails"`) || !strings.Contains(reason, `"email?"`) || strings.Contains(reason, "SECRET") {
		t.Errorf("the reason is %s", reason)
	}
	if got := outputs(t, s, withBody(`{"email":1}`)) + outputs(t, s, withBody(`{"emails":1}`)); got != `0:{}0:{"emails":1}` {
		t.Errorf("got %s", got)
	}
}

func TestTextInThePlaceOfAMaskedFieldIsRejectedWhateverCameEarlier(t *testing.T) {
	for _, earlier := range []string{`{"id":1}`, `{"email":"a","email_status":"ok"}`} {
		s := bind(t, Options{}, spec.Binding{Mask: dropping("email")})
		outputs(t, s, withBody(earlier))
		for _, body := range []string{
			`{"E-Mail-Adresse":"a"}`, `{"emails":["a"]}`, `{"user.emal":"a"}`, `{"note":"{\"work_email\": \"a\"}"}`,
			`{"a":[{"emails":null},{"emails":"a"}]}`, `{"email_status":"ok","Émetteur email":"a"}`,
			`{"emails":{"work":"a"}}`, `{"email_phone":5551234}`,
		} {
			if got := outputs(t, s, withBody(body)); got != "fails:mask" {
				t.Errorf("after %s, %s gave %s", earlier, body, got)
			}
		}
	}
}

func TestAFieldThatWasSeenBesideAMaskedOneMayStandAlone(t *testing.T) {
	s := bind(t, Options{}, spec.Binding{Mask: dropping("email")})
	for i := range 2 * maxHarmlessKeys { // keys that are data must not use up the room
		outputs(t, s, withBody(`{"animal`+strconv.Itoa(i)+`":1}`))
	}
	for _, c := range [][2]string{
		{`{"email_status":"ok","email":"a","email_error":null}`, `0:{"email_status":"ok","email_error":null}`},
		{`{"email_status":"none","email_error":"none"}`, `0:{"email_status":"none","email_error":"none"}`},
		{`{"email_verified":false,"email_count":120000,"emails":{}}`, `0:{"email_verified":false,"email_count":120000,"emails":{}}`},
	} {
		if got := outputs(t, s, withBody(c[0])); got != c[1] {
			t.Errorf("%s gave %s, want %s", c[0], got, c[1])
		}
	}
}

func TestAMaskedAttributeDoesNotExcuseAFieldOfTheBody(t *testing.T) {
	s := bind(t, Options{}, spec.Binding{Mask: dropping("email")})
	for _, c := range [][2]string{{`{"id":1}`, `0:{"id":1}`}, {`{"customer_email":"a"}`, "fails:mask"}, {`{"emails":1}`, "fails:mask"}} {
		m := withBody(c[0])
		m.Attributes = []document.Attribute{textAttribute("email", "a"), textAttribute("email_status", "ok")}
		if got := outputs(t, s, m); got != c[1] {
			t.Errorf("%s gave %s, want %s", c[0], got, c[1])
		}
	}
}

func TestAMistypedMaskOfEverySinkAllowsNoLetter(t *testing.T) {
	s := bind(t, Options{DeadLetters: true, Sinks: []SinkRule{{Mask: dropping("emial")}}}, spec.Binding{Key: ".id"})
	if got := outputs(t, s, withBody(`{"email":"SECRET"}`)); got != "fails:key" {
		t.Errorf("got %s", got)
	}
}

func TestEverySpellingIsMaskedAfterTheNameHasMatched(t *testing.T) {
	s := bind(t, Options{}, spec.Binding{Mask: dropping("card_number")})
	for _, c := range [][2]string{
		{`{"card_number":1}`, "0:{}"},
		{`{"cardNumber":1,"a":[{"Card Number":2,"b.CARD-NUMBER":3}]}`, `0:{"a":[{}]}`},
		{`{"note":"{\"cardNumber\":1}"}`, "fails:mask"},
		{`{"_card_number":1}`, `0:{"_card_number":1}`},
	} {
		if got := outputs(t, s, withBody(c[0])); got != c[1] {
			t.Errorf("%s gave %s, want %s", c[0], got, c[1])
		}
	}
	m := withBody("{}")
	m.Attributes = []document.Attribute{textAttribute("Card-Number", "SECRET")}
	if results, _ := collect(s.Run(t.Context(), m)); results[0].Failure != nil || strings.Contains(string(results[0].Document), "SECRET") {
		t.Errorf("got %+v", results[0])
	}
	if !s.namesMaskedColumn("id,Card Number", true) {
		t.Error("the header is not found")
	}
}

func TestANameThatWasHashedIsStillHashedInOtherSpellings(t *testing.T) {
	m, err := newMask(spec.Mask{"card_number": spec.MaskHash}, "0123456789abcdef")
	if err != nil {
		t.Fatal(err)
	}
	rest := m.remaining(&Stored{Masked: []string{"card_number"}})
	once, err := rest.apply(nil, []byte(`{"card_number":"earlier","cardNumber":"SECRET","_meta":{}}`), nil)
	if err != nil || !strings.Contains(string(once), "earlier") || strings.Contains(string(once), "SECRET") || rest.changes(once) {
		t.Errorf("got %s, %v", once, err)
	}
}
