package dsm

import (
	"bytes"
	"runtime"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/klauspost/compress/gzip"
	"github.com/tinylib/msgp/msgp"
)

// productDataStreams is the bit by which a payload says which of Datadog's products made it.
const productDataStreams = 2

// A pack is MessagePack under construction. Each method appends a key and its value.
type pack []byte

func (p pack) key(name string) pack                  { return msgp.AppendString(p, name) }
func (p pack) text(name, value string) pack          { return msgp.AppendString(p.key(name), value) }
func (p pack) number(name string, value uint64) pack { return msgp.AppendUint64(p.key(name), value) }
func (p pack) bytes(name string, value []byte) pack  { return msgp.AppendBytes(p.key(name), value) }
func (p pack) array(name string, length int) pack {
	return msgp.AppendArrayHeader(p.key(name), uint32(length))
}

func (p pack) sketch(name string, sketch *ddsketch.DDSketch) pack {
	var encoded bytes.Buffer
	sketch.EncodeProto(&encoded)
	return p.bytes(name, encoded.Bytes())
}

// encodePayload gives buckets in the form that Datadog's Go tracer sends.
func encodePayload(options Options, byStart map[int64]bucket) *bytes.Buffer {
	p := pack(msgp.AppendMapHeader(nil, 8)).
		text("Service", options.Service).text("Env", options.Env).text("Version", options.Version).
		text("Lang", "go").text("TracerVersion", "source-sqs/"+runtime.Version()).
		array("ProcessTags", 0).number("ProductMask", productDataStreams).
		array("Stats", len(byStart))
	for start, points := range byStart {
		p = pack(msgp.AppendMapHeader(p, 6)).
			number("Start", uint64(start)).number("Duration", uint64(bucketDuration)).
			array("Backlogs", 0).bytes("Transactions", nil).bytes("TransactionCheckpointIds", nil).
			array("Stats", len(points))
		for hash, point := range points {
			p = p.point(hash, point)
		}
	}

	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(p) // writing to memory cannot fail
	_ = writer.Close()
	return &compressed
}

func (p pack) point(hash uint64, point *point) pack {
	p = pack(msgp.AppendMapHeader(p, 7)).
		number("Hash", hash).number("ParentHash", point.parentHash).text("TimestampType", "current").
		sketch("PathwayLatency", point.pathwayLatency).sketch("EdgeLatency", point.edgeLatency).
		sketch("PayloadSize", point.payloadSize).
		array("EdgeTags", len(point.edge.tags))
	for _, tag := range point.edge.tags {
		p = msgp.AppendString(p, tag)
	}
	return p
}
