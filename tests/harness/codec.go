package harness

import (
	"bufio"
	"bytes"
	endian "encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Codec frames messages, which the tests always hold as JSON. It shares no
// code with the connector's, so that a wrong field number cannot cancel out.
type Codec interface {
	Encode(request json.RawMessage) ([]byte, error)
	decode(from *bufio.Reader) (response json.RawMessage, err error)
	fmt.Stringer
}

// JSONCodec encodes Flow's protocol as JSON Lines.
type JSONCodec struct{}

// String returns the codec's name.
func (JSONCodec) String() string { return "json" }

// Encode converts a JSON request to a frame.
func (JSONCodec) Encode(request json.RawMessage) ([]byte, error) {
	return append(request, '\n'), nil
}

func (JSONCodec) decode(from *bufio.Reader) (json.RawMessage, error) {
	return from.ReadBytes('\n')
}

// ProtoCodec encodes Flow's protocol as length-prefixed protobuf messages.
type ProtoCodec struct{}

// String returns the codec's name.
func (ProtoCodec) String() string { return "proto" }

// Encode converts a JSON request to a frame.
func (ProtoCodec) Encode(request json.RawMessage) ([]byte, error) {
	message, err := requestLayout().toProto(request)
	return append(endian.LittleEndian.AppendUint32(nil, uint32(len(message))), message...), err
}

func (ProtoCodec) decode(from *bufio.Reader) (json.RawMessage, error) {
	var size uint32
	if err := endian.Read(from, endian.LittleEndian, &size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	if _, err := io.ReadFull(from, message); err != nil {
		return nil, err
	}
	return responseLayout().toJSON(message)
}

type fieldKind int

const (
	embeddedJSON fieldKind = iota
	text
	number
	boolean
	nested
)

type field struct {
	number   protowire.Number
	Name     string
	kind     fieldKind
	repeated bool
	layout   layout
}

// A layout lists the fields of one protobuf message.
type layout []field

func scalar(number protowire.Number, name string, kind fieldKind) field {
	return field{number: number, Name: name, kind: kind}
}

func object(number protowire.Number, name string, fields ...field) field {
	return field{number: number, Name: name, kind: nested, layout: fields}
}

func list(of field) field {
	of.repeated = true
	return of
}

func requestLayout() layout {
	bindings := list(object(4, "bindings", scalar(1, "resourceConfig", embeddedJSON)))
	capture := object(1, "capture", scalar(1, "name", text), scalar(3, "config", embeddedJSON), bindings)
	return layout{
		object(1, "spec"),
		object(2, "discover", scalar(2, "config", embeddedJSON)),
		object(3, "validate", capture.layout...),
		object(4, "apply", capture),
		object(5, "open", capture),
		object(6, "acknowledge", scalar(1, "checkpoints", number)),
	}
}

func responseLayout() layout {
	return layout{
		object(1, "spec", scalar(1, "protocol", number), scalar(2, "configSchema", embeddedJSON),
			scalar(3, "resourceConfigSchema", embeddedJSON), scalar(4, "documentationUrl", text),
			list(scalar(6, "resourcePathPointers", text))),
		object(2, "discovered", list(object(1, "bindings", scalar(1, "recommendedName", text),
			scalar(2, "resourceConfig", embeddedJSON), scalar(3, "documentSchema", embeddedJSON), list(scalar(4, "key", text)),
			scalar(5, "disable", boolean), list(scalar(6, "resourcePath", text)), scalar(7, "isFallbackKey", boolean)))),
		object(3, "validated", list(object(1, "bindings", list(scalar(1, "resourcePath", text))))),
		object(4, "applied", scalar(1, "actionDescription", text)),
		object(5, "opened", scalar(1, "explicitAcknowledgements", boolean)),
		object(6, "captured", scalar(1, "binding", number), scalar(2, "doc", embeddedJSON)),
		object(7, "checkpoint", object(1, "state", scalar(1, "updated", embeddedJSON), scalar(2, "mergePatch", boolean))),
	}
}

func (l layout) toProto(object json.RawMessage) (message []byte, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	for _, f := range l {
		member, present := members[f.Name]
		if !present {
			continue
		}
		values := []json.RawMessage{member}
		if f.repeated {
			values = nil
			if err := json.Unmarshal(member, &values); err != nil {
				return nil, err
			}
		}
		for _, value := range values {
			if message, err = f.appendProto(message, value); err != nil {
				return nil, err
			}
		}
	}
	return message, nil
}

func (f field) appendProto(message []byte, value json.RawMessage) (_ []byte, err error) {
	switch f.kind {
	case number:
		var n uint64
		err = json.Unmarshal(value, &n)
		return protowire.AppendVarint(protowire.AppendTag(message, f.number, protowire.VarintType), n), err
	case text:
		var s string
		err = json.Unmarshal(value, &s)
		value = []byte(s)
	case nested:
		value, err = f.layout.toProto(value)
	}
	return protowire.AppendBytes(protowire.AppendTag(message, f.number, protowire.BytesType), value), err
}

// toJSON refuses unknown fields, as older Flow runtimes do.
func (l layout) toJSON(message []byte) (json.RawMessage, error) {
	members, lists := map[string]json.RawMessage{}, map[string][]json.RawMessage{}
	for len(message) > 0 {
		num, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		i := slices.IndexFunc(l, func(f field) bool { return f.number == num })
		if i < 0 {
			return nil, fmt.Errorf("unknown field %d", num)
		}
		f := l[i]
		value, err := f.readProto(wireType, message[protowire.SizeTag(num):size])
		if err == nil && f.repeated {
			lists[f.Name] = append(lists[f.Name], value)
			value, err = marshalVerbatim(lists[f.Name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		members[f.Name], message = value, message[size:]
	}
	return marshalVerbatim(members)
}

// marshalVerbatim leaves embedded documents as they are, where json.Marshal would escape their HTML.
func marshalVerbatim(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

func (f field) readProto(wireType protowire.Type, encoded []byte) (json.RawMessage, error) {
	n, _ := protowire.ConsumeVarint(encoded)
	content, _ := protowire.ConsumeBytes(encoded)
	switch {
	case f.kind == number && wireType == protowire.VarintType:
		return json.Marshal(n)
	case f.kind == boolean && wireType == protowire.VarintType:
		return json.Marshal(n != 0)
	case f.kind == text && wireType == protowire.BytesType:
		return json.Marshal(string(content))
	case f.kind == embeddedJSON && wireType == protowire.BytesType:
		return content, nil
	case f.kind == nested && wireType == protowire.BytesType:
		return f.layout.toJSON(content)
	}
	return nil, fmt.Errorf("unexpected wire type %d", wireType)
}
