package jq

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"source-sqs/internal/reject"
)

func withParent(parent string) string {
	return `{"sku":"a","_meta":{"messageId":"m","parent":` + parent + `}}`
}

func withBody(text string) string {
	return `{"body":` + string(appendString(nil, text)) + `,"_meta":{"messageId":"m"}}`
}

func inEnvelope(text string) string {
	return `{"Type":"Notification","TopicArn":"arn","Message":` + string(appendString(nil, text)) + `,"_meta":{"messageId":"m"}}`
}

// wantLeakRejected also tries the fix that the rejection gives.
func wantLeakRejected(t *testing.T, source Source, document string) {
	t.Helper()
	result, err := apply(t, source, document)
	rejection, ok := errors.AsType[*reject.Error](err)
	if !ok {
		t.Errorf("%s on %s: got %s, %v, want a rejection", source.Transform, document, result.Document, err)
		return
	}
	fix := regexp.MustCompile(`\| del\(.*\)`).FindString(rejection.Reason)
	if fix == "" || strings.Contains(rejection.Reason+rejection.Detail, "4111") {
		t.Errorf("%s on %s: got %q and %q, want a fix and no value", source.Transform, document, rejection.Reason, rejection.Detail)
	}
	source.Transform += fix
	if result, err = apply(t, source, document); err != nil || result.Document == nil || strings.Contains(string(result.Document), "4111") {
		t.Errorf("%s on %s: got %s, %v", source.Transform, document, result.Document, err)
	}
}

func TestAHiddenFieldThatWasMovedIsRejected(t *testing.T) {
	for _, transform := range []string{
		`del(.card)`, `del(.b, .["card"])`, `del(.["pin", "card"])`, `delpaths([["card"]])`, `delpaths([path(.card)])`, `.card |= sha256`, `.card = null`,
		`.card = "***"`, `.card |= empty`, `if .card then .card |= sha256 end`, `.card = (.card | sha256)`, `.card |= .[-4:]`, `. + {card: null}`,
		`setpath(["card"]; 0)`, `.last = .card[-4:] | del(.card)`, `.tmp = .card | del(.tmp, .card)`, `def hide(f): f |= sha256; hide(.card)`,
		`{sku, body, card: (.card | sha256), _meta}`, `with_entries(select(.key != "card"))`, `with_entries(select(.key | test("^ca") | not))`,
		`to_entries | map(select(.key != "card")) | from_entries`, `reduce ("pin", "card") as $name (.; del(.[$name]))`,
		`with_entries(.key |= ascii_downcase | .key |= .) | del(.card)`, `["card"] as $names | delpaths([$names[] | [.]])`,
	} {
		for _, document := range []string{
			withParent(`{"id":1,"card":"4111"}`), withParent(`{"c\u0061rd":{"n":[4111]}}`), `{"_meta":{"bodyMeta":{"card":"4111"}}}`,
			withBody(`[{"card": "4111"}]`), withBody(`{"a":"x,"card":4111,"total":`),
		} {
			wantLeakRejected(t, Source{Transform: transform}, document)
			wantLeakRejected(t, Source{Transform: transform, KeepStamps: true}, document)
		}
	}
	for _, text := range []string{
		`[{"c\u0061rd":"4111"}]`, `"{\"card\":\"4111\"}"`, `{'card': '4111'}`, `{card: 4111}`, `a=1&card=4111`, `<card>4111</card>`,
		`{"card" "4111"}`, `[{"card":null},{"card":{"n":4111}}]`, "{\"card\"\n:\n\"4111",
	} {
		wantLeakRejected(t, Source{Transform: `del(.card)`}, withBody(text))
	}
	for transform, document := range map[string]string{
		`del(.a.card, .b)`:                                       withParent(`{"a":{"card":"4111"}}`),
		`del(.items[]?.card)`:                                    withParent(`{"items":[1,{"card":"4111"}]}`),
		`.items |= (. // [] | map(del(.card)))`:                  withBody(`{"items":[{"card":"4111"}`),
		`del(.. | .card?)`:                                       withBody(`[{"a":{"card":"4111"}}]`),
		`walk(if type == "object" then del(.card) end)`:          withBody(`[{"a":{"card":"4111"}}]`),
		`.a |= (. // {} | with_entries(select(.key != "card")))`: withParent(`{"a":{"card":"4111"}}`),
		`del(._meta.card)`:                                       `{"_meta":{"bodyMeta":{"card":"4111"}}}`,
		`.card = .token`:                                         `{"card":"4111","token":"t","_meta":{"parent":{"card":"4111"}}}`,
		`.body |= .[:20] | del(.card)`:                           withBody(`{"card":"4111","total":`),
	} {
		wantLeakRejected(t, Source{Transform: transform}, document)
	}
	wantLeakRejected(t, Source{Transform: `del(.card)`, KeepStamps: true}, `{"body":"[{\"card\":4111}]","added":1,"_meta":{}}`)
	for _, transform := range []string{`del(.card)`, `.card |= sha256`, `del(.. | .card?)`, `with_entries(select(.key != "card"))`} {
		wantLeakRejected(t, Source{Transform: transform}, inEnvelope(`{"card":"4111"}`))
		wantLeakRejected(t, Source{Transform: transform, KeepStamps: true}, inEnvelope(`{"card":"4111"}`))
	}
	nested := withParent(`{"detail":{"card":"4111"}}`)
	wantLeakRejected(t, Source{Transform: `del(.card)`, Split: ".detail.items"}, nested)
	wantLeakRejected(t, Source{Transform: `del(.card)`, KeepStamps: true}, nested)
	for _, parent := range []string{`{"a":{"card":"4111"}}`, `{"a":{"orders":{"card":"4111"}}}`} {
		wantLeakRejected(t, Source{Transform: `del(.card)`, Split: ".a.orders[].items"}, withParent(parent))
	}
}

func TestALeakNamesTheFixThatKeepsTheData(t *testing.T) {
	for document, want := range map[string]string{
		inEnvelope(`{"email":"a"}`): "add sns to the binding's unwrap",
		withParent(`{"email":"a"}`): "make the same edit to ._meta.parent.email",
	} {
		if _, err := apply(t, Source{Transform: `.email |= sha256`, Split: ".items"}, document); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", document, err, want)
		}
	}
}

func TestADocumentThatLeaksNothingPasses(t *testing.T) {
	parent := withParent(`{"card":"4111","id":"7","empty":null,"customer":{"name":"n"}}`)
	for document, transforms := range map[string][]string{
		parent: {
			`del(.pin)`, `del(.empty)`, `del(.name)`, `del(.a.card)`, `del(.card, ._meta.parent)`, `del(.. | .card?)`, `del(.card) | {sku}`,
			`(.card, ._meta.parent.card) |= sha256`, `.id = ._meta.parent.id`, `. + {id: (._meta.parent.id | tonumber)}`, `.id |= tostring`,
			`.id = .sku + "x"`, `.id //= 1`, `.order = .id | del(.id)`, `.customer |= del(.pin)`, `del(.. | nulls)`, `del(.[] | select(. == ""))`,
			`with_entries(select(.value != null))`, `with_entries(select(.key != "pin"))`, `with_entries(.key |= ltrimstr("c"))`,
			`walk(if type == "object" then del(.card) end)`, `.n = (to_entries | length)`, `.hash = (.card | sha256)`,
		},
		`{"card":1,"body":"<a card=2>","_meta":{}}`:                   {`del(.card)`},
		inEnvelope(`{"card":"4111"}`):                                 {`del(.pin)`, `del(.Type, .TopicArn)`, `.Message | fromjson | del(.card)`, `.Message |= (fromjson | del(.card) | tojson)`, `.Message |= fromjson`},
		`{"Message":"card=1","_meta":{}}`:                             {`del(.card)`},
		withBody(`the card was declined`):                             {`del(.card)`, `with_entries(select(.key != "card"))`},
		withBody(`["card", {"card":null,"discard":1,"kind":"card"}]`): {`del(.card)`},
		withBody(`[{"card":"4111"}]`):                                 {`del(.pin)`, `del(.a.card)`, `del(.card, .body)`, `del(.card) | .body |= sha256`, `del(.card) | .body |= gsub("\\d"; "x")`},
	} {
		for _, transform := range transforms {
			if result, err := apply(t, Source{Transform: transform, Split: ".items"}, document); err != nil || result.Document == nil {
				t.Errorf("%s on %s: %v", transform, document, err)
			}
		}
	}
}

func TestAnEditOfRestoredMetaIsRefused(t *testing.T) {
	for transform, want := range map[string]string{
		`del(._meta.key)`: "_meta.key", `._meta.time = now`: "_meta.time", `._meta |= del(.messageGroupId)`: "_meta.messageGroupId",
		`._meta += {part: 1}`: "_meta.part", `delpaths([["_meta", "queueUrl"]])`: "_meta.queueUrl", `._meta.messageId |= sha256`: "_meta.messageId",
		`del(._meta.sns.messageId)`: "", `del(._meta)`: "", `del(.. | .key?)`: "", `.id = ._meta.messageId`: "", `del(.key)`: "",
	} {
		_, compileErr := Compile(Source{Transform: transform})
		for _, err := range []error{compileErr, Check("transform", transform)} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", transform, err, want)
			}
		}
	}
}

func FuzzBodyText(f *testing.F) {
	f.Add(`{"a":[1,'\u00e9\"`)
	f.Fuzz(func(t *testing.T, before string) {
		text := appendString(nil, before+` {}, {"card":"4111"}`)
		if !newBodyText(text, text).reveals(path{{name: "card"}}) {
			t.Errorf("the field in %s was not found", text)
		}
	})
}
