package dsm

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"
	"time"
)

// A Pathway identifies the route that a message has taken, and when it started.
// Pathways can be compared with ==.
type Pathway struct {
	hash             uint64 // zero before the first checkpoint
	start, edgeStart int64  // Unix nanoseconds
}

// HeaderName is the name of the Kafka or HTTP header that carries a pathway.
const HeaderName = "dd-pathway-ctx-base64"

// AppendHeader appends the value of the header that carries the pathway.
func (p Pathway) AppendHeader(dst []byte) []byte {
	const milli = int64(time.Millisecond)
	return header{hash: p.hash, start: p.start / milli, edgeStart: p.edgeStart / milli}.append(dst)
}

// An edge is one way into or out of a service, such as consuming from a queue.
type edge struct {
	service, env string

	tags []string // sorted
	node uint64   // hash of the service, its environment and the tags
}

func newEdge(service, env string, tags ...string) *edge {
	tags = slices.Sorted(slices.Values(tags))
	return &edge{service: service, env: env, tags: tags, node: fnv1([]byte(service + env + strings.Join(tags, "")))}
}

func (e *edge) withTopic(topic string) *edge {
	others := slices.DeleteFunc(slices.Clone(e.tags), func(tag string) bool { return strings.HasPrefix(tag, "topic:") })
	return newEdge(e.service, e.env, append(others, "topic:"+topic)...)
}

// follow returns the pathway that continues parent along the edge.
func (e *edge) follow(parent Pathway, at time.Time) Pathway {
	var pair [16]byte
	binary.LittleEndian.PutUint64(pair[:8], e.node)
	binary.LittleEndian.PutUint64(pair[8:], parent.hash)
	return Pathway{hash: fnv1(pair[:]), start: parent.start, edgeStart: at.UnixNano()}
}

// fnv1 is the hash on which Datadog's Go and Python tracers agree.
func fnv1(data []byte) uint64 {
	h := fnv.New64()
	_, _ = h.Write(data) // never fails
	return h.Sum64()
}
