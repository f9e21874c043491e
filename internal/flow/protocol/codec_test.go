package protocol

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"google.golang.org/protobuf/encoding/protowire"

	"source-sqs/capture"
)

// field, number and frame spell out protobuf messages, independently of the codec.

func field(n protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, n, protowire.BytesType), strings.Join(parts, "")))
}

func number(n protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, n, protowire.VarintType), value))
}

func frame(parts ...string) string {
	message := strings.Join(parts, "")
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(message)))) + message
}

// unknown has a field of every wire type, none of which the protocol defines.
var unknown = number(90, 1) + field(100, "internal") + "\xdd\x05four" + "\xe1\x05eight..."

var sampleCapture = CaptureSpec{
	Config:   []byte(`{"region":"r"}`),
	Bindings: []bindingSpec{{[]byte(`{"queueUrl":"a"}`)}, {[]byte(`{"queueUrl":"b"}`)}},
}

const sampleCaptureJSON = `{"name":"n","connectorType":"IMAGE","config":{"region":"r"},"bindings":[` +
	`{"resourceConfig":{"queueUrl":"a"},"backfill":1},{"resourceConfig":{"queueUrl":"b"},"collectionIndex":1}],` +
	`"inactiveBindings":[{"resourceConfig":{"queueUrl":"gone"}}]}`

var sampleCaptureProto = field(1, "n") + number(2, 7) + field(3, `{"region":"r"}`) +
	field(4, field(1, `{"queueUrl":"a"}`), unknown) + field(4, field(1, `{"queueUrl":"b"}`)) +
	field(9, field(1, `{"queueUrl":"gone"}`))

var requestVectors = []struct {
	json, proto string
	want        Request
}{
	{`{"spec":{}}`, field(1), Request{Spec: &struct{}{}}},
	{`{"spec":{"config":{"sops":1}},"$internal":"AA=="}`, field(1, field(2, "junk")) + unknown, Request{Spec: &struct{}{}}},
	{`{"discover":{"config":{"a":1}}}`, field(2, number(1, 8), field(2, `{"a":1}`)), Request{Discover: &DiscoverRequest{[]byte(`{"a":1}`)}}},
	{
		`{"validate":{"name":"n","config":{},"bindings":[{"resourceConfig":{"a":1},"collection":{"name":"c","key":["/a","/b"]}},{"resourceConfig":{}}]}}`,
		field(3, field(1, "n"), field(3, `{}`), field(4, field(1, `{"a":1}`), field(2, field(1, "c"), field(3, "/a"), field(3, "/b")), unknown), field(4, field(1, `{}`))),
		Request{Validate: &ValidateRequest{Config: []byte(`{}`), Bindings: []validateBinding{
			{ResourceConfig: []byte(`{"a":1}`), Collection: collectionSpec{[]string{"/a", "/b"}}}, {ResourceConfig: []byte(`{}`)},
		}}},
	},
	{`{"apply":{"capture":` + sampleCaptureJSON + `}}`, field(4, field(1, sampleCaptureProto)), Request{Apply: &struct{}{}}},
	{`{"open":{"capture":` + sampleCaptureJSON + `,"state":{}}}`, field(5, field(1, sampleCaptureProto), unknown), Request{Open: &openRequest{sampleCapture}}},
	{`{"acknowledge":{"checkpoints":300}}`, field(6, number(1, 300)), Request{Acknowledge: &acknowledgeRequest{300}}},
	{`{"acknowledge":{}}`, field(6), Request{Acknowledge: &acknowledgeRequest{}}},
}

// readAll returns the requests in an input, and the error that ended it unless that was a clean EOF.
func readAll(name string, in io.Reader) (requests []Request, err error) {
	c, err := NewCodec(name, in)
	for err == nil {
		var req *Request
		if req, err = c.Read(); err == nil {
			requests = append(requests, *req)
		}
	}
	return requests, IgnoreEOF(err)
}

func TestBothCodecsReadTheSameRequests(t *testing.T) {
	inputs := map[string]string{}
	var want []Request
	for _, vector := range requestVectors {
		inputs["json"] += vector.json + "\n"
		inputs["proto"] += frame(vector.proto)
		want = append(want, vector.want)
	}
	for name, input := range inputs {
		for _, told := range []string{name, strings.ToUpper(name), ""} {
			got, err := readAll(told, iotest.OneByteReader(strings.NewReader(input)))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, told %q: got %+v, %v", name, told, got, err)
			}
		}
	}
}

func TestCodecIsDetected(t *testing.T) {
	for name, input := range map[string]string{
		"a length that begins with a brace": frame(field(1, field(2, strings.Repeat("x", '{'-4)))),
		"a length that is a BOM":            frame(field(1, field(2, strings.Repeat("x", 0xbfbbef-10)))),
		"a length beyond 16 MiB":            frame(field(1, field(2, strings.Repeat("x", 16<<20)))),
		"a BOM and CRLF":                    "\ufeff{\"spec\":{}}\r\n",
		"blank lines":                       "\n \r\n\t\n{\"spec\":{}}\n\n\n",
		"no final newline":                  `{"spec":{}}`,
		"indentation":                       "{\r\n\t\"spec\": {\r\n\t}\r\n}\r\n",
		"another letter case":               `{"Spec":{}}`,
	} {
		if got, err := readAll("", strings.NewReader(input)); err != nil || len(got) != 1 || got[0].Spec == nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

// blanks is an endless input.
type blanks struct{}

func (blanks) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte{' '}, len(p))), nil }

func TestBadRequestsNameTheirCause(t *testing.T) {
	text := strings.NewReader
	for name, test := range map[string]struct {
		in   io.Reader
		want string
	}{
		"cut JSON":         {text(`{"spec":{`), "ends in the middle"},
		"not JSON":         {text("hello\n"), "invalid character 'h'"},
		"not an object":    {text(`["SECRET"]`), `such as {"spec":{}}`},
		"a wrong type":     {text(`{"validate":{"bindings":"SECRET"}}`), "bindings has a value of the wrong type"},
		"a negative count": {text(`{"acknowledge":{"checkpoints":-1}}`), "checkpoints"},
		"a huge count":     {text(`{"acknowledge":{"checkpoints":4294967297}}`), "checkpoints"},
		"deep JSON":        {text(`{"spec":{"config":` + strings.Repeat("[", 1<<20)), "depth"},
		"endless JSON":     {io.MultiReader(text(`{"spec":"`), blanks{}), "larger than 64 MiB"},
		"a cut length":     {text(frame(field(1)) + "\x02\x00"), "ends in the middle"},
		"a length alone":   {text("\x02\x00\x00\x00"), "ends in the middle"},
		"a cut field":      {text(frame("\x0a\x05SECR")), "protobuf request"},
		"a huge frame":     {io.MultiReader(text("\x01\x00\x00\x04"), blanks{}), "larger than 64 MiB"},
		"a huge varint":    {text(frame(field(6, number(1, 1<<32+1)))), "protobuf request"},
		"a failing input":  {iotest.ErrReader(errors.New("unplugged")), "unplugged"},
	} {
		_, err := readAll("", test.in)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "SECR") {
			t.Errorf("%s: got %v, want %q and none of the input", name, err, test.want)
		}
	}
}

func TestResponses(t *testing.T) {
	for _, vector := range []struct {
		resp        Response
		json, proto string
	}{
		{
			Response{Spec: &SpecResponse{Version, []byte("{\n}"), []byte("[]"), "url", []string{"/q"}}},
			`{"spec":{"protocol":3032023,"configSchema":{},"resourceConfigSchema":[],"documentationUrl":"url","resourcePathPointers":["/q"]}}`,
			field(1, number(1, 3032023), field(2, "{\n}"), field(3, "[]"), field(4, "url"), field(6, "/q")),
		},
		{
			Response{Discovered: &Discovered{[]DiscoveredBinding{{"n", []byte("{}"), []byte("true"), []string{"/a", "/b"}, true, []string{"p"}}}}},
			`{"discovered":{"bindings":[{"recommendedName":"n","resourceConfig":{},"documentSchema":true,"key":["/a","/b"],"disable":true,"resourcePath":["p"]}]}}`,
			field(2, field(1, field(1, "n"), field(2, "{}"), field(3, "true"), number(5, 1), field(4, "/a"), field(4, "/b"), field(6, "p"))),
		},
		{
			Response{Validated: &Validated{[]ValidatedBinding{{[]string{"a"}}, {[]string{"b"}}}}},
			`{"validated":{"bindings":[{"resourcePath":["a"]},{"resourcePath":["b"]}]}}`,
			field(3, field(1, field(1, "a")), field(1, field(1, "b"))),
		},
		{Response{Discovered: &Discovered{}}, `{"discovered":{}}`, field(2)},
		{Response{Validated: &Validated{}}, `{"validated":{}}`, field(3)},
		{Response{Applied: &Applied{}}, `{"applied":{}}`, field(4, field(1))},
		{Response{Opened: &Opened{true}}, `{"opened":{"explicitAcknowledgements":true}}`, field(5, number(1, 1))},
	} {
		for c, want := range map[Codec]string{jsonCodec{}: vector.json + "\n", protoCodec{}: frame(vector.proto)} {
			if got, err := c.Encode(&vector.resp); err != nil || string(got) != want {
				t.Errorf("%T:\n got %q, %v\nwant %q", c, got, err, want)
			}
		}
	}
}

func TestProtoCapturedAtEveryWidthOfLength(t *testing.T) {
	for _, binding := range []int{0, 127, 128, 20000} {
		for _, size := range []int{2, 123, 124, 127, 128, 16378, 16379, 16384, 1 << 21} {
			document := strings.Repeat("x", size)
			got := protoCodec{}.appendCaptured([]byte("before"), &capture.Item{Binding: binding, Document: []byte(document)})
			if want := "before" + frame(field(6, number(1, uint64(binding)), field(2, document))); string(got) != want {
				t.Errorf("binding %d, %d bytes: got %.24q, want %.24q", binding, size, got, want)
			}
		}
	}
}

func TestProtoCheckpoint(t *testing.T) {
	want := frame(field(7, field(1, field(1, "{}"), number(2, 1))))
	if got := (protoCodec{}).appendCheckpoint(nil); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// How the input is cut into reads must not change what is read, or whether it is refused.
func FuzzReadRequests(f *testing.F) {
	for _, vector := range requestVectors {
		f.Add(vector.json)
		f.Add(vector.proto)
	}
	f.Fuzz(func(t *testing.T, data string) {
		for _, input := range []string{data, frame(data)} {
			whole, wholeErr := readAll("", strings.NewReader(input))
			bytewise, bytewiseErr := readAll("", iotest.OneByteReader(strings.NewReader(input)))
			if !reflect.DeepEqual(whole, bytewise) || (wholeErr == nil) != (bytewiseErr == nil) {
				t.Errorf("read whole: %+v, %v; by the byte: %+v, %v", whole, wholeErr, bytewise, bytewiseErr)
			}
		}
	})
}

func TestEveryBindingOfALargeCaptureIsRead(t *testing.T) {
	var want ValidateRequest
	var bindings []string
	for i := range 500 {
		config := strconv.Itoa(i)
		want.Bindings, bindings = append(want.Bindings, validateBinding{ResourceConfig: []byte(config)}), append(bindings, field(4, field(1, config)))
	}
	got, err := readAll("proto", strings.NewReader(frame(field(3, bindings...))))
	if err != nil || !reflect.DeepEqual(got, []Request{{Validate: &want}}) {
		t.Errorf("the bindings differ (%v)", err)
	}
}
