// Package protocol is Estuary Flow's capture protocol: its messages, its two codecs, and the session that follows Open.
// A message has only the fields that this connector reads or writes. Both codecs skip the rest.
package protocol

import "github.com/segmentio/encoding/json"

// Version is the number by which Flow knows the capture protocol.
const Version = 3032023

// A Request has exactly one field set.
type Request struct {
	Spec        *struct{}           `json:"spec"`
	Discover    *DiscoverRequest    `json:"discover"`
	Validate    *ValidateRequest    `json:"validate"`
	Apply       *struct{}           `json:"apply"`
	Open        *openRequest        `json:"open"`
	Acknowledge *acknowledgeRequest `json:"acknowledge"`
}

// A DiscoverRequest asks for the bindings that an endpoint offers.
type DiscoverRequest struct {
	Config json.RawMessage `json:"config"`
}

// A ValidateRequest asks whether a capture could run.
type ValidateRequest struct {
	Config   json.RawMessage   `json:"config"`
	Bindings []validateBinding `json:"bindings"`
	// LinkedCollections, if there are any, replace each binding's Collection. They are read only from JSON,
	// because their field numbers in this request are not confirmed.
	LinkedCollections []collectionSpec `json:"linkedCollections"`
}

type validateBinding struct {
	ResourceConfig  json.RawMessage `json:"resourceConfig"`
	Collection      collectionSpec  `json:"collection"`
	CollectionIndex uint32          `json:"collectionIndex"`
}

type collectionSpec struct {
	Key []string `json:"key"`
}

// Capture returns the capture that is to be validated.
func (v *ValidateRequest) Capture() *CaptureSpec {
	c := &CaptureSpec{Config: v.Config}
	for _, b := range v.Bindings {
		c.Bindings = append(c.Bindings, bindingSpec{ResourceConfig: b.ResourceConfig})
	}
	return c
}

// CollectionKey returns the key of a binding's collection, or nil if the request does not give it.
func (v *ValidateRequest) CollectionKey(binding int) []string {
	b := v.Bindings[binding]
	if uint64(b.CollectionIndex) < uint64(len(v.LinkedCollections)) {
		return v.LinkedCollections[b.CollectionIndex].Key
	}
	return b.Collection.Key
}

// A CaptureSpec is the configuration of an endpoint and of its bindings.
type CaptureSpec struct {
	Config   json.RawMessage `json:"config"`
	Bindings []bindingSpec   `json:"bindings"`
}

type bindingSpec struct {
	ResourceConfig json.RawMessage `json:"resourceConfig"`
}

type openRequest struct {
	Capture CaptureSpec `json:"capture"`
}

type acknowledgeRequest struct {
	Checkpoints uint32 `json:"checkpoints"`
}

// A Response has exactly one field set. Captured and Checkpoint, which follow
// Opened, are not here: each codec frames those without reflection.
type Response struct {
	Spec       *SpecResponse `json:"spec,omitempty"       protobuf:"bytes,1,opt,name=spec"`
	Discovered *Discovered   `json:"discovered,omitempty" protobuf:"bytes,2,opt,name=discovered"`
	Validated  *Validated    `json:"validated,omitempty"  protobuf:"bytes,3,opt,name=validated"`
	Applied    *Applied      `json:"applied,omitempty"    protobuf:"bytes,4,opt,name=applied"`
	Opened     *Opened       `json:"opened,omitempty"     protobuf:"bytes,5,opt,name=opened"`
}

// A SpecResponse describes the connector.
type SpecResponse struct {
	Protocol             uint32          `json:"protocol"             protobuf:"varint,1,opt,name=protocol"`
	ConfigSchema         json.RawMessage `json:"configSchema"         protobuf:"bytes,2,opt,name=configSchema"`
	ResourceConfigSchema json.RawMessage `json:"resourceConfigSchema" protobuf:"bytes,3,opt,name=resourceConfigSchema"`
	DocumentationURL     string          `json:"documentationUrl"     protobuf:"bytes,4,opt,name=documentationUrl"`
	ResourcePathPointers []string        `json:"resourcePathPointers" protobuf:"bytes,6,rep,name=resourcePathPointers"`
}

// Discovered answers a [DiscoverRequest].
type Discovered struct {
	Bindings []DiscoveredBinding `json:"bindings,omitempty" protobuf:"bytes,1,rep,name=bindings"`
}

// A DiscoveredBinding is a queue, with the collection that suits it.
type DiscoveredBinding struct {
	RecommendedName string          `json:"recommendedName"   protobuf:"bytes,1,opt,name=recommendedName"`
	ResourceConfig  json.RawMessage `json:"resourceConfig"    protobuf:"bytes,2,opt,name=resourceConfig"`
	DocumentSchema  json.RawMessage `json:"documentSchema"    protobuf:"bytes,3,opt,name=documentSchema"`
	Key             []string        `json:"key"               protobuf:"bytes,4,rep,name=key"`
	Disable         bool            `json:"disable,omitempty" protobuf:"varint,5,opt,name=disable"`
	ResourcePath    []string        `json:"resourcePath"      protobuf:"bytes,6,rep,name=resourcePath"`
}

// Validated answers a [ValidateRequest], with its bindings in order.
type Validated struct {
	Bindings []ValidatedBinding `json:"bindings,omitempty" protobuf:"bytes,1,rep,name=bindings"`
}

// A ValidatedBinding identifies the resource of a binding.
type ValidatedBinding struct {
	ResourcePath []string `json:"resourcePath" protobuf:"bytes,1,rep,name=resourcePath"`
}

// Applied answers an Apply.
type Applied struct {
	ActionDescription string `json:"actionDescription,omitempty" protobuf:"bytes,1,opt,name=actionDescription"`
}

// Opened answers an Open.
type Opened struct {
	ExplicitAcknowledgements bool `json:"explicitAcknowledgements" protobuf:"varint,1,opt,name=explicitAcknowledgements"`
}
