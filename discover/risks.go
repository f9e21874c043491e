package discover

import (
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// safeDeliveries allows for the two deliveries that a shutdown can use up, plus one to capture the message.
// The first is released, and an abandoned poll may then receive the message again.
const safeDeliveries = 3

// risks warns of what is allowed, but could cost or hold up messages.
func risks(binding spec.Binding, q sqsmodel.Queue, redrive *sqsapi.Redrive) (warnings []string) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, "queue "+q.URL+" "+fmt.Sprintf(format, args...))
	}
	leaves := len(binding.RoutingKeys) > 0 && binding.OnMismatch != spec.MismatchDelete

	if redrive != nil && redrive.Deliveries() < safeDeliveries {
		warn("has a redrive policy with maxReceiveCount %d, so one restart can move good messages to its dead-letter queue: raise it to %d or more",
			redrive.Deliveries(), safeDeliveries)
	}
	if leaves && redrive != nil {
		warn("has a redrive policy, and leaving a message for its routing key spends a delivery: after %d it moves to the dead-letter queue, "+
			"unless another consumer takes it first", redrive.Deliveries())
	}
	if leaves && q.FIFO {
		warn("is FIFO, so a message that is left for its routing key blocks its group, and those behind it wait until another consumer takes it")
	}
	if len(binding.RoutingKeys) > 0 && slices.Contains(binding.Unwrap, spec.WrapperSNS) {
		warn("has routing keys, which are not read from inside an SNS envelope, so every such message is taken: use the subscription's filter policy")
	}
	for _, pattern := range binding.RoutingKeys {
		if sqsmodel.HasLiteralWildcard(pattern) {
			warn("has the routing key %q, in which * or # is no wildcard: make it a whole word between dots, and give each pattern by itself", pattern)
		}
	}
	return warnings
}

// visibilityWarning is one warning for all the queues, which usually share a policy.
func visibilityWarning(queues []string) string {
	named := strings.Join(queues[:min(len(queues), maxDetailed)], ", ")
	if len(queues) > maxDetailed {
		named += fmt.Sprintf(" and %d more", len(queues)-maxDetailed)
	}
	return "sqs:ChangeMessageVisibility is denied on " + named +
		", so a slow sink can cause duplicates, and messages stay hidden for a while after a stop: allow it in the policy"
}
