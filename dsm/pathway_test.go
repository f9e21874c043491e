package dsm

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func vectors[T any](t testing.TB, name string) (decoded T) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(text, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

type hashVector struct {
	Rule, Service, Env string
	Tags               []string
	ProcessTags        []string `json:"process_tags"`
	Container          string   `json:"container_tags_hash"`
	Parent             uint64   `json:"parent_hash,string"`
	Hash               uint64   `json:"hash,string"`
}

// edge feeds a node what the vector's tracer did. We use only the common rule,
// but the others still check the hash function and the joining to a parent.
func (v hashVector) edge() *edge {
	switch v.Rule {
	case "go":
		hashed := []string{"direction", "event_type", "exchange", "group", "kafka_cluster_id", "segment_name", "topic", "type"}
		tags := slices.DeleteFunc(slices.Sorted(slices.Values(v.Tags)), func(tag string) bool {
			key, _, _ := strings.Cut(tag, ":")
			return !slices.Contains(hashed, key)
		})
		if len(v.ProcessTags) > 0 {
			tags = append(append(tags, v.ProcessTags...), v.Container)
		}
		return newEdge(v.Service, v.Env, strings.Join(tags, ""))
	case "python":
		env := []byte(v.Env)
		if v.Env == "" {
			env = []byte("none")
		}
		if len(v.ProcessTags) > 0 {
			env = binary.LittleEndian.AppendUint64(env, fnv1([]byte(strings.Join(v.ProcessTags, ",")+v.Container)))
		}
		return newEdge(v.Service, string(env), v.Tags...)
	}
	return newEdge(v.Service, v.Env, v.Tags...)
}

func TestHashesMatchDatadogsTracers(t *testing.T) {
	for _, v := range vectors[[43]hashVector](t, "hashes") {
		if got := v.edge().follow(Pathway{hash: v.Parent}, time.Time{}); got.hash != v.Hash {
			t.Errorf("%+v: got %d", v, got.hash)
		}
	}
}
