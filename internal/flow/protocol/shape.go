package protocol

import (
	"errors"
	"fmt"
)

const captureShape = `{"config":{...},"bindings":[{"resourceConfig":{...}}]}`

// Check refuses a request that is not of one kind, or whose configuration is wholly absent, as when it was typed and nested wrongly.
func (r *Request) Check() error {
	const absent = "the endpoint configuration, %s.config, is missing: write the request as %s"
	switch {
	case r.kinds() != 1:
		return errors.New("a request must hold exactly one of spec, discover, validate, apply and open")
	case r.Discover != nil && len(r.Discover.Config) == 0:
		return fmt.Errorf(absent, "discover", `{"discover":{"config":{...}}}`)
	case r.Validate != nil && len(r.Validate.Config) == 0:
		return fmt.Errorf(absent, "validate", `{"validate":`+captureShape+`}`)
	case r.Open != nil && len(r.Open.Capture.Config) == 0:
		return fmt.Errorf(absent, "open.capture", `{"open":{"capture":`+captureShape+`}}`)
	}
	return nil
}

// kinds counts the fields that are set.
func (r *Request) kinds() int {
	n := 0
	for _, set := range [...]bool{r.Spec != nil, r.Discover != nil, r.Validate != nil, r.Apply != nil, r.Open != nil, r.Acknowledge != nil} {
		if set {
			n++
		}
	}
	return n
}
