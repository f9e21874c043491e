package dsm

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

func TestHashesMatchDatadogsTracers(t *testing.T) {
	text, err := os.ReadFile("testdata/hashes.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Service, Env string
		Tags         []string
		Parent       uint64 `json:"parent_hash,string"`
		Hash         uint64 `json:"hash,string"`
	}
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors) == 0 {
		t.Fatalf("read %d vectors: %v", len(vectors), err)
	}
	for _, v := range vectors {
		if got := newEdge(v.Service, v.Env, v.Tags...).follow(Pathway{hash: v.Parent}, time.Time{}); got.hash != v.Hash {
			t.Errorf("%+v: got %d", v, got.hash)
		}
	}
}
