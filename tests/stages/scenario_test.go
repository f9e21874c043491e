package stages_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	marker  = "MARKER" // is in every masked value
	maskKey = "a key of at least sixteen bytes"
)

// A scenario is a random binding and its messages, with the documents that they must give. It works those out by itself.
type scenario struct {
	binding  map[string]any
	messages []localsqs.Message

	documents  []string
	unfiltered []string // the documents of the messages that have no dropped one
	dropped    int      // documents
	unmaskable int      // messages, which must stay in the queue
}

type object = map[string]any

func newScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 1))
	s := scenario{binding: object{"mask": object{"card": "drop", "email": "hash"}}}
	if split := []string{"", "json", "lines", ".items"}[seed%4]; split != "" {
		s.binding["split"] = split
	}
	for _, stage := range []struct {
		name  string
		value any
	}{{"unwrap", []string{"sns"}}, {"filter", ".n % 3 != 0"}, {"transform", ".twice = .n * 2"}, {"key", ".email"}, {"time", ".at"}} {
		if random.IntN(2) == 0 {
			s.binding[stage.name] = stage.value
		}
	}
	for n := 1; len(s.messages) < 12; n += 10 {
		if random.IntN(6) == 0 {
			s.unmaskable++
			s.send(`{"Card":"`+marker+`","cut":`, nil)
		} else {
			s.addMessage(random, n)
		}
	}
	return s
}

// addMessage adds a message whose records are numbered from first.
func (s *scenario) addMessage(random *rand.Rand, first int) {
	split, _ := s.binding["split"].(string)
	count := 1
	if split != "" {
		count += random.IntN(4)
	}
	var attributes map[string]localsqs.Attribute
	meta := object{}
	if random.IntN(2) == 0 {
		attributes = map[string]localsqs.Attribute{"card": {DataType: "String", StringValue: marker}, "EMAIL": {DataType: "String", StringValue: marker}}
		meta["messageAttributes"] = object{"EMAIL": object{"dataType": "String", "stringValue": hash(marker)}}
	}
	if split == ".items" {
		meta["parent"] = object{"email": hash(marker)}
	}
	var records []string
	before := len(s.documents)
	for part := range count {
		n := first + part
		card, email := []string{"card", "Card", `\u0043ARD`}[random.IntN(3)], fmt.Sprint(marker, n)
		records = append(records, fmt.Sprintf(`{"n":%d,"%s":%q,"email":%[3]q,"at":%d,"list":[{"%[2]s":{"number":%[3]q}}]}`, n, card, email, 1.8e9+n))
		if split != "" {
			meta["part"] = part
		}
		s.expect(object{"n": n, "email": hash(email), "at": 1.8e9 + n, "list": []any{object{}}}, meta)
	}
	if len(s.documents)-before == count {
		s.unfiltered = append(s.unfiltered, s.documents[before:]...)
	}
	s.send(map[string]string{
		"": records[0], "json": "[" + strings.Join(records, ",") + "]", "lines": strings.Join(records, "\r\n"),
		".items": `{"email":"` + marker + `","items":[` + strings.Join(records, ",") + `],"card":"` + marker + `"}`,
	}[split], attributes)
}

// expect applies the stages after the mask to a masked record.
func (s *scenario) expect(doc, meta object) {
	n := doc["n"].(int)
	if s.binding["filter"] != nil && n%3 == 0 {
		s.dropped++
		return
	}
	if s.binding["transform"] != nil {
		doc["twice"] = 2 * n
	}
	if s.binding["key"] != nil {
		meta["key"] = doc["email"]
	}
	if s.binding["time"] != nil {
		meta["time"] = time.Unix(int64(doc["at"].(int)), 0).UTC().Format(time.RFC3339)
	}
	doc["_meta"] = meta
	text, _ := json.Marshal(doc)
	s.documents = append(s.documents, string(text))
}

func (s *scenario) send(body string, attributes map[string]localsqs.Attribute) {
	if s.binding["unwrap"] != nil {
		envelope, _ := json.Marshal(object{
			"Type": "Notification", "MessageId": "m", "TopicArn": "arn:aws:sns:us-east-1:123456789012:orders", "Timestamp": "2027-01-01T00:00:00Z", "Message": body,
		})
		body = string(envelope)
	}
	s.messages = append(s.messages, localsqs.Message{Body: body, Attributes: attributes})
}

func hash(text string) string {
	mac := hmac.New(sha256.New, []byte(maskKey))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}
