package flow

import "github.com/segmentio/encoding/json"

// The messages of Flow's capture protocol, with only the fields that this
// connector reads or writes. Both codecs skip the rest.

// protocolVersion is the number by which Flow knows the capture protocol.
const protocolVersion = 3032023

// A request has exactly one field set.
type request struct {
	Spec        *struct{}           `json:"spec"`
	Discover    *discoverRequest    `json:"discover"`
	Validate    *validateRequest    `json:"validate"`
	Apply       *struct{}           `json:"apply"`
	Open        *openRequest        `json:"open"`
	Acknowledge *acknowledgeRequest `json:"acknowledge"`
}

// kinds counts the fields that are set.
func (r *request) kinds() int {
	n := 0
	for _, set := range [...]bool{r.Spec != nil, r.Discover != nil, r.Validate != nil, r.Apply != nil, r.Open != nil, r.Acknowledge != nil} {
		if set {
			n++
		}
	}
	return n
}

type discoverRequest struct {
	Config json.RawMessage `json:"config"`
}

type validateRequest struct {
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

// capture returns the capture that is to be validated.
func (v *validateRequest) capture() *captureSpec {
	c := &captureSpec{Config: v.Config}
	for _, b := range v.Bindings {
		c.Bindings = append(c.Bindings, bindingSpec{ResourceConfig: b.ResourceConfig})
	}
	return c
}

type captureSpec struct {
	Config   json.RawMessage `json:"config"`
	Bindings []bindingSpec   `json:"bindings"`
}

type bindingSpec struct {
	ResourceConfig json.RawMessage `json:"resourceConfig"`
}

type openRequest struct {
	Capture captureSpec `json:"capture"`
}

type acknowledgeRequest struct {
	Checkpoints uint32 `json:"checkpoints"`
}

// A response has exactly one field set. Captured and Checkpoint, which follow
// Opened, are not here: each codec frames those without reflection.
type response struct {
	Spec       *specResponse `json:"spec,omitempty"       protobuf:"bytes,1,opt,name=spec"`
	Discovered *discovered   `json:"discovered,omitempty" protobuf:"bytes,2,opt,name=discovered"`
	Validated  *validated    `json:"validated,omitempty"  protobuf:"bytes,3,opt,name=validated"`
	Applied    *applied      `json:"applied,omitempty"    protobuf:"bytes,4,opt,name=applied"`
	Opened     *opened       `json:"opened,omitempty"     protobuf:"bytes,5,opt,name=opened"`
}

type specResponse struct {
	Protocol             uint32          `json:"protocol"             protobuf:"varint,1,opt,name=protocol"`
	ConfigSchema         json.RawMessage `json:"configSchema"         protobuf:"bytes,2,opt,name=configSchema"`
	ResourceConfigSchema json.RawMessage `json:"resourceConfigSchema" protobuf:"bytes,3,opt,name=resourceConfigSchema"`
	DocumentationURL     string          `json:"documentationUrl"     protobuf:"bytes,4,opt,name=documentationUrl"`
	ResourcePathPointers []string        `json:"resourcePathPointers" protobuf:"bytes,6,rep,name=resourcePathPointers"`
}

type discovered struct {
	Bindings []discoveredBinding `json:"bindings,omitempty" protobuf:"bytes,1,rep,name=bindings"`
}

type discoveredBinding struct {
	RecommendedName string          `json:"recommendedName"   protobuf:"bytes,1,opt,name=recommendedName"`
	ResourceConfig  json.RawMessage `json:"resourceConfig"    protobuf:"bytes,2,opt,name=resourceConfig"`
	DocumentSchema  json.RawMessage `json:"documentSchema"    protobuf:"bytes,3,opt,name=documentSchema"`
	Key             []string        `json:"key"               protobuf:"bytes,4,rep,name=key"`
	Disable         bool            `json:"disable,omitempty" protobuf:"varint,5,opt,name=disable"`
	ResourcePath    []string        `json:"resourcePath"      protobuf:"bytes,6,rep,name=resourcePath"`
}

type validated struct {
	Bindings []validatedBinding `json:"bindings,omitempty" protobuf:"bytes,1,rep,name=bindings"`
}

type validatedBinding struct {
	ResourcePath []string `json:"resourcePath" protobuf:"bytes,1,rep,name=resourcePath"`
}

type applied struct {
	ActionDescription string `json:"actionDescription,omitempty" protobuf:"bytes,1,opt,name=actionDescription"`
}

type opened struct {
	ExplicitAcknowledgements bool `json:"explicitAcknowledgements" protobuf:"varint,1,opt,name=explicitAcknowledgements"`
}
