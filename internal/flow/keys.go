package flow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sirupsen/logrus"

	"source-sqs/discover"
	"source-sqs/internal/flow/protocol"
	"source-sqs/spec"
)

// checkKeys refuses the collection keys under which parts would overwrite each other, and warns where it cannot tell.
func checkKeys(v *protocol.ValidateRequest, bindings []spec.Binding, log logrus.FieldLogger) error {
	var problems []string
	for i, binding := range bindings {
		if key := v.CollectionKey(i); len(key) > 0 {
			if err := discover.CheckKey(binding, key); err != nil && len(problems) < maxBindingProblems {
				problems = append(problems, fmt.Sprintf("bindings[%d]: %v", i, err))
			}
		} else if binding.HasParts() {
			log.WithFields(logrus.Fields{"queue": binding.QueueURL, "key": strings.Join(discover.KeyFor(binding), ", ")}).
				Warn("Cannot check the collection's key: give it this one, or the parts of a message may overwrite each other")
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}
