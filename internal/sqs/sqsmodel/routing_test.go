package sqsmodel

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"source-sqs/document"
)

func keyed(key string) *document.Message {
	return &document.Message{Attributes: []document.Attribute{{Name: RoutingKeyAttribute, DataType: "String", Value: []byte(key)}}}
}

// The vectors are the answers of a running RabbitMQ 3.10.8.
func TestAgreesWithRabbitMQ(t *testing.T) {
	text, err := os.ReadFile("testdata/rabbitmq.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Pattern, Key string
		Matches      bool
	}
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors) != 64 {
		t.Fatalf("read %d vectors: %v", len(vectors), err)
	}
	for _, v := range vectors {
		if got := NewRoutingFilter([]string{v.Pattern}).Matches(keyed(v.Key)); got != v.Matches {
			t.Errorf("pattern %q, key %q: %t", v.Pattern, v.Key, got)
		}
	}
}

func matchesByDefinition(pattern, key []string) bool {
	switch {
	case len(pattern) == 0:
		return len(key) == 0
	case pattern[0] == "#":
		return matchesByDefinition(pattern[1:], key) || len(key) > 0 && matchesByDefinition(pattern, key[1:])
	}
	return len(key) > 0 && (pattern[0] == "*" || pattern[0] == key[0]) && matchesByDefinition(pattern[1:], key[1:])
}

func wantAgreement(t *testing.T, pattern, key string) {
	t.Helper()
	if got, want := matches(words(pattern), []byte(key)), matchesByDefinition(words(pattern), words(key)); got != want {
		t.Fatalf("pattern %q, key %q: %t, want %t", pattern, key, got, want)
	}
}

func TestAgreesWithTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	phrase := func() string {
		parts := make([]string, random.IntN(7))
		for i := range parts {
			parts[i] = []string{"a", "a", "b", "", "*", "#", "#", "a*"}[random.IntN(8)]
		}
		return strings.Join(parts, ".")
	}
	for range 100_000 {
		wantAgreement(t, phrase(), phrase())
	}
}

func FuzzMatches(f *testing.F) {
	f.Add("a.#.*", "a.b..c")
	f.Fuzz(func(t *testing.T, pattern, key string) {
		wantAgreement(t, pattern[:min(len(pattern), 16)], key[:min(len(key), 24)])
	})
}

// By the definition, this would take longer than any test may run.
func TestManyHashesDoNotMultiply(t *testing.T) {
	if NewRoutingFilter([]string{strings.Repeat("#.a.", 60) + "b"}).Matches(keyed(strings.Repeat("a.", 100_000))) {
		t.Error("it matched")
	}
}

func TestAnyPatternOrNoKeyWillDo(t *testing.T) {
	filter := NewRoutingFilter([]string{"order.*", "user.#"})
	if !filter.Matches(keyed("user.a.b")) || !filter.Matches(&document.Message{}) || filter.Matches(keyed("order")) {
		t.Error("wrong verdicts")
	}
}
