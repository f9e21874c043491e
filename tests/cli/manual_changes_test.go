package cli_test

import (
	"path/filepath"
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

func TestTheRecipesForChangesFollowTheirSources(t *testing.T) {
	t.Parallel()
	db := harness.NewPostgres(t)
	r := newReader(t, "postgres://capture@db.example.com/shop?sslmode=verify-full", db.URL.String())

	r.follow(readManual(t, "recipes/changes.md"))

	for query, want := range map[string][]string{
		"SELECT id || ' ' || name FROM customers ORDER BY id": {"1 Ada King", "3 Grace"},
		"SELECT sku || ' ' || price FROM items":               {"a 12345678901234567890.25"},
		"SELECT (_document - '{_meta,_event,_sequence,sku,price}'::text[])::text FROM items": {
			`{"box": {"open": false, "parts": [3, null]}, "tags": ["new"], "sizes": [1, 2.5]}`,
		},
	} {
		if got := db.Strings(query); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
	if letters, _ := filepath.Glob(filepath.Join(r.dir, "letters", "*.json")); len(letters) > 0 {
		t.Errorf("there are dead letters: %q", letters)
	}
}
