package flow

import (
	"errors"
	"fmt"
)

const captureShape = `{"config":{...},"bindings":[{"resourceConfig":{...}}]}`

var errNoResourceConfig = errors.New(`resourceConfig is missing: write the binding as {"resourceConfig":{"queueUrl":...}}`)

// checkShape reports a configuration that is wholly absent, as from a request that was typed and nested wrongly.
func (r *request) checkShape() error {
	const absent = "the endpoint configuration, %s.config, is missing: write the request as %s"
	switch {
	case r.Discover != nil && len(r.Discover.Config) == 0:
		return fmt.Errorf(absent, "discover", `{"discover":{"config":{...}}}`)
	case r.Validate != nil && len(r.Validate.Config) == 0:
		return fmt.Errorf(absent, "validate", `{"validate":`+captureShape+`}`)
	case r.Open != nil && len(r.Open.Capture.Config) == 0:
		return fmt.Errorf(absent, "open.capture", `{"open":{"capture":`+captureShape+`}}`)
	}
	return nil
}
