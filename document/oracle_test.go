package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

const testQueue = "https://sqs.eu-west-1.amazonaws.com/123456789012/orders"

// testMeta is how the _meta of any testMessage starts.
const testMeta = `"_meta":{"queueUrl":"` + testQueue + `","messageId":"m-1",` +
	`"sentTimestamp":"2026-03-01T12:00:00.25Z","approximateReceiveCount":1`

func testMessage(body string) *Message {
	return &Message{ID: "m-1", Body: []byte(body), SentAt: time.Date(2026, 3, 1, 12, 0, 0, 250e6, time.UTC), ReceiveCount: 1}
}

// checkAgainstOracle encodes body, and compares the document with the one that
// the standard library arrives at by decoding it.
func checkAgainstOracle(e *Encoder, body string) error {
	const before = "\x00earlier output\x00"
	m := testMessage(body)
	doc, ok := bytes.CutPrefix(e.Append([]byte(before), testQueue, m), []byte(before))
	if !ok || string(m.Body) != body {
		return errors.New("the body or earlier output was changed")
	}
	if err := flowAccepts(doc); err != nil {
		return fmt.Errorf("%w in %.500q", err, doc)
	}
	if got, want := decode(doc), expectedDocument(body); !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got %.500q, want %.500s", doc, fmt.Sprint(want))
	}
	return nil
}

func expectedDocument(body string) map[string]any {
	doc := map[string]any{"body": string([]rune(body))}
	if text := []byte(strings.TrimPrefix(body, "\ufeff")); json.Valid(text) {
		if fields := decode(text); fields != nil && walk(text, rules{metaMoves: true}) == nil {
			doc = fields
		}
	}
	meta := decode([]byte("{" + testMeta + "}}"))["_meta"].(map[string]any)
	if own, ok := doc["_meta"]; ok {
		meta["bodyMeta"] = own
	}
	doc["_meta"] = meta
	return doc
}

// decode returns nil for anything but an object.
func decode(text []byte) (object map[string]any) {
	if newDecoder(text).Decode(&object) != nil {
		return nil
	}
	return object
}

func newDecoder(text []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	return d
}

var escapeOrPair = regexp.MustCompile(`(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f])|.)`)

func flowAccepts(doc []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, doc); err != nil {
		return err
	}
	if compact.Len() != len(doc) {
		return errors.New("white space")
	}
	if !utf8.Valid(doc) {
		return errors.New("invalid UTF-8")
	}
	for _, match := range escapeOrPair.FindAllSubmatch(doc, -1) {
		if match[1] != nil {
			return errors.New("half a surrogate pair")
		}
	}
	return walk(doc, rules{uniqueKeys: true})
}

type rules struct{ uniqueKeys, metaMoves bool }

// walk checks the depth, the numbers and perhaps the keys of valid JSON.
func walk(text []byte, r rules) error { return r.value(newDecoder(text), 1) }

func (r rules) value(d *json.Decoder, depth int) error {
	token, _ := d.Token()
	if number, ok := token.(json.Number); ok && beyondFloat64(string(number)) {
		return errors.New("a number beyond float64")
	}
	if _, ok := token.(json.Delim); !ok {
		return nil
	}
	if depth > 127 {
		return errors.New("over 127 levels")
	}
	for seen := map[json.Token]bool{}; d.More(); {
		below := depth + 1
		if token == json.Delim('{') {
			key, _ := d.Token()
			if r.uniqueKeys && seen[key] {
				return fmt.Errorf("key %q repeated", key)
			}
			seen[key] = true
			if r.metaMoves && depth == 1 && key == "_meta" {
				below++
			}
		}
		if err := r.value(d, below); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// beyondFloat64 works in exact fractions, unless the exponent dwarfs the digits.
func beyondFloat64(number string) bool {
	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	if e, ok := new(big.Int).SetString(exponent, 10); ok && e.CmpAbs(big.NewInt(int64(len(digits)+400))) > 0 {
		return e.Sign() > 0 && strings.ContainsAny(digits, "123456789")
	}
	exact, _ := new(big.Rat).SetString(number)
	f, _ := exact.Float64()
	return math.IsInf(f, 0)
}
