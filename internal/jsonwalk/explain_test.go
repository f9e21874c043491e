package jsonwalk_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/jsonwalk"
)

func TestExplain(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                        "<nil>",
		`{"n":1.0}`:                 `"n" has the number 1.0 where a whole number is expected`,
		`{"n":"1"}`:                 `"n" has a string where a whole number is expected`,
		`{"inner":{"on":[]}}`:       `"on" has an array where true or false is expected`,
		`{"names":{"a":true}}`:      `"names" has a boolean where a string is expected`,
		`{"data":1}`:                `"data" has a number where a string of base64 is expected`,
		`[]`:                        "it has an array where an object is expected",
		`{"data":"?"}`:              "a binary value is not base64",
		`{"other":1}`:               `the field "other" is unknown`,
		"{\n\"é\":“1”}":             "unexpected '“' at column 5",
		`{"n":`:                     "the JSON ends too soon",
		strings.Repeat("[", 10_001): "the JSON is nested more than 10,000 levels deep",
	} {
		var into struct {
			N     int               `json:"n"`
			Data  []byte            `json:"data"`
			Names map[string]string `json:"names"`
			Inner struct {
				On bool `json:"on"`
			} `json:"inner"`
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if got := fmt.Sprint(jsonwalk.ExplainError([]byte(text), decoder.Decode(&into))); got != want {
			t.Errorf("%.40s gives %q, want %q", text, got, want)
		}
	}
}
