package triage

import (
	"reflect"
	"slices"

	"source-sqs/internal/format"
	"source-sqs/spec"
)

// A Format says how a payload was read, and why.
type Format struct {
	Kind           string   `json:"kind"`
	Why            string   `json:"why"`
	Compression    []string `json:"compression"` // outermost first
	CompressionWhy string   `json:"compressionWhy"`
}

// Equal reports whether two payloads were read alike.
func (f *Format) Equal(other *Format) bool { return reflect.DeepEqual(f, other) }

func formatOf(choice *format.Choice, b spec.Binding) *Format {
	if choice == nil {
		return nil
	}
	f := &Format{Kind: string(choice.Kind), Why: choice.Why, Compression: []string{}, CompressionWhy: "none was recognised or named"}
	if choice.Kind == "" {
		f.Kind, f.Why = "whole", "split is not set"
	}
	for _, step := range b.Decode {
		if step != spec.EncodingBase64 {
			f.Compression, f.CompressionWhy = append(f.Compression, string(step)), "decode names it"
		}
	}
	if len(choice.Compression) > 0 && !slices.Equal(choice.Compression, f.Compression) {
		f.Compression, f.CompressionWhy = slices.Clone(choice.Compression), "its first bytes show it"
	}
	return f
}
