package queueadmin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/sqs/sqsmodel"
)

const mostReceives = 1000

// Flags are the settings of a new queue as they were typed. What is empty is left to SQS.
type Flags struct {
	FIFO, ContentDeduplication          bool
	VisibilityTimeout, Retention, Delay string
	DeadLetterQueue                     string // a name, URL or ARN
	MaxReceives                         int
	Attributes                          []string // each NAME=VALUE
}

// A Plan is a queue that is yet to be created.
type Plan struct {
	name            string
	attributes      map[string]string
	deadLetterQueue string
	maxReceives     int
}

// Plan checks all that can be checked without a server. Its errors name the flag at fault.
func (f Flags) Plan(name string) (Plan, error) {
	attributes, err := f.attributes()
	if err != nil {
		return Plan{}, err
	}
	if strings.EqualFold(attributes["FifoQueue"], "true") && !sqsmodel.IsFIFO(name) {
		name += sqsmodel.FIFOSuffix
	}
	if !sqsmodel.ValidName(name) {
		return Plan{}, fmt.Errorf("%.100q cannot name a queue: use up to 80 letters, digits, hyphens and underscores, a FIFO queue's .fifo included", name)
	}
	switch _, said := attributes["FifoQueue"]; {
	case sqsmodel.IsFIFO(name) && !said:
		attributes["FifoQueue"] = "true"
	case !sqsmodel.IsFIFO(name) && f.ContentDeduplication:
		return Plan{}, errors.New("--content-deduplication is for FIFO queues: add --fifo")
	}
	switch _, said := attributes["RedrivePolicy"]; {
	case f.DeadLetterQueue != "" && said:
		return Plan{}, errors.New("--dead-letter-queue and --attribute both set RedrivePolicy: remove one")
	case f.MaxReceives < 1 || f.MaxReceives > mostReceives:
		return Plan{}, fmt.Errorf("--max-receives must be from 1 to %d", mostReceives)
	}
	if err := sqsmodel.CheckQueue(f.DeadLetterQueue); err != nil && f.DeadLetterQueue != "" {
		return Plan{}, fmt.Errorf("--dead-letter-queue %w", err)
	}
	return Plan{name, attributes, f.DeadLetterQueue, f.MaxReceives}, nil
}

func (f Flags) attributes() (map[string]string, error) {
	attributes := map[string]string{}
	if f.FIFO {
		attributes["FifoQueue"] = "true"
	}
	if f.ContentDeduplication {
		attributes["ContentBasedDeduplication"] = "true"
	}
	for _, p := range []struct {
		flag, text, attribute string
		least, most           seconds
	}{
		{"--visibility-timeout", f.VisibilityTimeout, "VisibilityTimeout", 0, 12 * hour},
		{"--retention", f.Retention, "MessageRetentionPeriod", minute, 14 * day},
		{"--delay", f.Delay, "DelaySeconds", 0, 15 * minute},
	} {
		if p.text == "" {
			continue
		}
		n, err := parseSeconds(p.text)
		if err != nil {
			return nil, fmt.Errorf("%s %w", p.flag, err)
		}
		if n < p.least || n > p.most {
			return nil, fmt.Errorf("%s must be from %s to %s", p.flag, p.least.words(), p.most.words())
		}
		attributes[p.attribute] = strconv.FormatInt(int64(n), 10)
	}
	for _, pair := range f.Attributes {
		name, value, paired := strings.Cut(pair, "=")
		if !paired || name == "" {
			return nil, fmt.Errorf("--attribute must be NAME=VALUE, not %.100q", pair)
		}
		name = canonicalName(name)
		if earlier, set := attributes[name]; set && earlier != value {
			return nil, fmt.Errorf("%s is set twice, to %.100q and %.100q: remove one", name, earlier, value)
		}
		attributes[name] = value
	}
	return attributes, nil
}

// canonicalName corrects the letter case of an attribute's name. An unknown name is left for the server to validate.
func canonicalName(name string) string {
	known := types.QueueAttributeNameAll.Values()
	if i := slices.IndexFunc(known, func(k types.QueueAttributeName) bool { return strings.EqualFold(string(k), name) }); i >= 0 {
		return string(known[i])
	}
	return name
}
