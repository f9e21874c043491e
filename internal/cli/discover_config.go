package cli

import (
	"fmt"
	"strings"

	"source-sqs/discover"
	"source-sqs/internal/config"
	"source-sqs/spec"
)

const discoveredConfigHeader = `# A capture deletes the messages that it takes. Remove the queues that you do not mean to empty,
# such as those that other programs read. Then add a sink, or pass one:
#   source-sqs capture --config FILE --sink URL
`

// A discoveredConfig is a configuration file for the queues that were found. It has no
// credentials, and no sink, so that it cannot empty a queue until the user has chosen one.
type discoveredConfig struct {
	config.File
	deadLetterQueues []discover.Binding // which YAML has as comments, and JSON leaves out
}

func newDiscoveredConfig(region, endpoint string, found []discover.Binding) discoveredConfig {
	var c discoveredConfig
	c.Endpoint = spec.Endpoint{Region: config.Literal(region), Advanced: spec.Advanced{Endpoint: config.Literal(endpoint)}}
	for _, b := range found {
		if b.Resource.QueueURL = config.Literal(b.Resource.QueueURL); b.DeadLetterOf == "" {
			c.Bindings = append(c.Bindings, b.Resource)
		} else {
			c.deadLetterQueues = append(c.deadLetterQueues, b)
		}
	}
	return c
}

// String returns YAML. A string that Go quotes is valid in YAML too.
func (c discoveredConfig) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%sregion: %q\n", discoveredConfigHeader, c.Region)
	if c.Advanced.Endpoint != "" {
		fmt.Fprintf(&text, "advanced:\n  endpoint: %q\n", c.Advanced.Endpoint)
	}
	text.WriteString("bindings:\n")
	for _, b := range c.Bindings {
		fmt.Fprintf(&text, "  - queueUrl: %q\n", b.QueueURL)
	}
	for _, b := range c.deadLetterQueues {
		fmt.Fprintf(&text, "  # - queueUrl: %q # disabled: the dead-letter queue of %q\n", b.Resource.QueueURL, b.DeadLetterOf)
	}
	return text.String()
}
