package protocol

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Requests are read field by field, because segmentio's decoder corrupts memory
// when it grows a repeated field, which it does at the eleventh binding.

func (r *Request) unmarshal(message []byte) error {
	return eachField(message, func(f protoField) error {
		switch f.number {
		case 1:
			r.Spec = &struct{}{}
		case 2:
			r.Discover = new(DiscoverRequest)
			return f.pick(2, (*[]byte)(&r.Discover.Config))
		case 3:
			r.Validate = new(ValidateRequest)
			return eachField(f.bytes, r.Validate.set)
		case 4:
			r.Apply = &struct{}{}
		case 5:
			r.Open = new(openRequest)
			var capture []byte
			if err := f.pick(1, &capture); err != nil {
				return err
			}
			return eachField(capture, r.Open.Capture.set)
		case 6:
			r.Acknowledge = new(acknowledgeRequest)
			return eachField(f.bytes, r.Acknowledge.set)
		}
		return nil
	})
}

func (c *CaptureSpec) set(f protoField) error {
	switch f.number {
	case 3:
		c.Config = f.bytes
	case 4:
		c.Bindings = append(c.Bindings, bindingSpec{})
		return f.pick(1, (*[]byte)(&c.Bindings[len(c.Bindings)-1].ResourceConfig))
	}
	return nil
}

func (v *ValidateRequest) set(f protoField) error {
	switch f.number {
	case 3:
		v.Config = f.bytes
	case 4:
		v.Bindings = append(v.Bindings, validateBinding{})
		return eachField(f.bytes, v.Bindings[len(v.Bindings)-1].set)
	}
	return nil
}

func (b *validateBinding) set(f protoField) error {
	switch f.number {
	case 1:
		b.ResourceConfig = f.bytes
	case 2:
		return eachField(f.bytes, b.Collection.set)
	}
	return nil
}

func (c *collectionSpec) set(f protoField) error {
	if f.number == 3 {
		c.Key = append(c.Key, string(f.bytes))
	}
	return nil
}

func (a *acknowledgeRequest) set(f protoField) error {
	if f.number == 1 {
		if a.Checkpoints = uint32(f.varint); uint64(a.Checkpoints) != f.varint {
			return fmt.Errorf("%d checkpoints do not fit 32 bits", f.varint)
		}
	}
	return nil
}

// A protoField has the value that goes with its wire type, and zero for the other.
type protoField struct {
	number protowire.Number
	bytes  []byte
	varint uint64
}

// pick takes one length-delimited field out of the message that f holds.
func (f protoField) pick(number protowire.Number, value *[]byte) error {
	return eachField(f.bytes, func(inner protoField) error {
		if inner.number == number {
			*value = inner.bytes
		}
		return nil
	})
}

func eachField(message []byte, visit func(protoField) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		f, value := protoField{number: number}, message[tagSize:size]
		switch kind {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(value)
		case protowire.VarintType:
			f.varint, _ = protowire.ConsumeVarint(value)
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}
