package discover

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/queueurl"
	"source-sqs/internal/routing"
	"source-sqs/spec"
)

// safeDeliveries leaves one delivery to be captured after a stop has spent two:
// that of the message released, and that of an abandoned poll which takes it again.
const safeDeliveries = 3

// risks warns of what is allowed, but could cost or hold up messages.
func risks(binding spec.Binding, q queueurl.Queue, redrivePolicy string) (warnings []string) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, "queue "+q.URL+" "+fmt.Sprintf(format, args...))
	}
	deliveries, redriven := maxReceiveCount(redrivePolicy)
	leaves := len(binding.RoutingKeys) > 0 && binding.OnMismatch != spec.MismatchDelete

	if redriven && deliveries < safeDeliveries {
		warn("has a redrive policy with maxReceiveCount %d, so one restart can move good messages to its dead-letter queue: raise it to %d or more",
			deliveries, safeDeliveries)
	}
	if leaves && redriven {
		warn("has a redrive policy, and leaving a message for its routing key spends a delivery: after %d it moves to the dead-letter queue, "+
			"unless another consumer takes it first", deliveries)
	}
	if leaves && strings.HasSuffix(q.Name, ".fifo") {
		warn("is FIFO, so a message that is left for its routing key blocks its group, and those behind it wait until another consumer takes it")
	}
	if len(binding.RoutingKeys) > 0 && slices.Contains(binding.Unwrap, spec.WrapperSNS) {
		warn("has routing keys, which are not read from inside an SNS envelope, so every such message is taken: use the subscription's filter policy")
	}
	for _, pattern := range binding.RoutingKeys {
		if routing.HasLiteralWildcard(pattern) {
			warn("has the routing key %q, in which * or # is no wildcard: make it a whole word between dots, and give each pattern by itself", pattern)
		}
	}
	return warnings
}

func maxReceiveCount(redrivePolicy string) (int64, bool) {
	var redrive struct {
		MaxReceiveCount json.Number `json:"maxReceiveCount"` // servers write it with or without quotes
	}
	if json.Unmarshal([]byte(redrivePolicy), &redrive) != nil {
		return 0, false
	}
	deliveries, err := redrive.MaxReceiveCount.Int64()
	return deliveries, err == nil
}
