package flow

import (
	"fmt"
	"slices"
)

const captureShape = `{"config":{...},"bindings":[{"resourceConfig":{...}}]}`

// checkShape reports a configuration that is wholly absent, as from a request that was typed and nested wrongly.
func (r *request) checkShape() error {
	switch {
	case r.Discover != nil:
		return (&captureSpec{Config: r.Discover.Config}).checkShape("discover", `{"discover":{"config":{...}}}`)
	case r.Validate != nil:
		return r.Validate.capture().checkShape("validate", `{"validate":`+captureShape+`}`)
	case r.Open != nil:
		return r.Open.Capture.checkShape("open.capture", `{"open":{"capture":`+captureShape+`}}`)
	}
	return nil
}

func (c *captureSpec) checkShape(path, shape string) error {
	if len(c.Config) == 0 {
		return fmt.Errorf("the request has no %s.config: write it as %s", path, shape)
	}
	if i := slices.IndexFunc(c.Bindings, func(b bindingSpec) bool { return len(b.ResourceConfig) == 0 }); i >= 0 {
		return fmt.Errorf("the request has no %s.bindings[%d].resourceConfig: write it as %s", path, i, shape)
	}
	return nil
}
