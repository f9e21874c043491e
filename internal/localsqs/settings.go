package localsqs

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings are a queue's attributes, and what they mean.
type settings struct {
	attributes map[string]string

	visibilitySeconds, waitSeconds, maxSize  int
	delay, retention                         time.Duration
	deduplicateByContent, deduplicateByGroup bool
	redrive
}

func defaultAttributes(fifo bool) map[string]string {
	attributes := map[string]string{
		"VisibilityTimeout": "30", "ReceiveMessageWaitTimeSeconds": "0", "DelaySeconds": "0",
		"MaximumMessageSize": strconv.Itoa(maxMessageBytes), "MessageRetentionPeriod": "345600",
		"SqsManagedSseEnabled": "true",
	}
	if fifo {
		maps.Copy(attributes, map[string]string{
			"FifoQueue": "true", "ContentBasedDeduplication": "false",
			"DeduplicationScope": "queue", "FifoThroughputLimit": "perQueue",
		})
	}
	return attributes
}

// rule returns the test of an attribute's values, or nil if this kind of queue has no such attribute to set.
func rule(name string, fifo bool) func(value string) bool {
	between := func(least, most int) func(string) bool {
		return func(value string) bool {
			n, err := strconv.Atoi(value)
			return err == nil && least <= n && n <= most
		}
	}
	fifoChoice := func(choices ...string) func(string) bool {
		if !fifo {
			return nil
		}
		return func(value string) bool { return slices.Contains(choices, strings.ToLower(value)) }
	}
	switch name {
	case "VisibilityTimeout":
		return between(0, maxVisibilitySeconds)
	case "ReceiveMessageWaitTimeSeconds":
		return between(0, maxWaitSeconds)
	case "DelaySeconds":
		return between(0, maxDelaySeconds)
	case "MaximumMessageSize":
		return between(1024, maxMessageBytes)
	case "MessageRetentionPeriod":
		return between(60, 1_209_600)
	case "KmsDataKeyReusePeriodSeconds":
		return between(60, 86_400)
	case "FifoQueue":
		return fifoChoice("true")
	case "ContentBasedDeduplication":
		return fifoChoice("true", "false")
	case "DeduplicationScope":
		return fifoChoice("queue", "messagegroup")
	case "FifoThroughputLimit":
		return fifoChoice("perqueue", "permessagegroupid")
	case "RedrivePolicy", "RedriveAllowPolicy", "Policy", "KmsMasterKeyId", "SqsManagedSseEnabled":
		return func(string) bool { return true }
	}
	return nil
}

func unknownAttribute(name string) error {
	return refuse("InvalidAttributeName", "Unknown Attribute %.80s.", name)
}

// changed returns the queue's settings with some attributes set or, by an empty value, removed.
func (q *queue) changed(changes map[string]string) (settings, error) {
	attributes := maps.Clone(q.attributes)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch allows := rule(name, q.fifo); {
		case allows == nil:
			return settings{}, unknownAttribute(name)
		case !allows(changes[name]):
			return settings{}, refuse("InvalidAttributeValue", "Invalid value for the parameter %s.", name)
		case changes[name] == "":
			delete(attributes, name)
		default:
			attributes[name] = changes[name]
		}
	}
	policy, err := parseRedrive(attributes["RedrivePolicy"])
	if err != nil {
		return settings{}, err
	}
	if policy.deadLetterARN != "" {
		attributes["RedrivePolicy"] = policy.policy()
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(attributes[name])
		return n
	}
	return settings{
		attributes:           attributes,
		visibilitySeconds:    number("VisibilityTimeout"),
		waitSeconds:          number("ReceiveMessageWaitTimeSeconds"),
		maxSize:              number("MaximumMessageSize"),
		delay:                seconds(number("DelaySeconds")),
		retention:            seconds(number("MessageRetentionPeriod")),
		deduplicateByContent: strings.EqualFold(attributes["ContentBasedDeduplication"], "true"),
		deduplicateByGroup:   strings.EqualFold(attributes["DeduplicationScope"], "messageGroup"),
		redrive:              policy,
	}, nil
}

// changedByCaller also checks a new redrive policy's target, which a recorded queue may lack.
func (q *queue) changedByCaller(changes map[string]string) (settings, error) {
	changed, err := q.changed(changes)
	if err == nil && changes["RedrivePolicy"] != "" {
		err = q.checkTarget(changed.redrive)
	}
	return changed, err
}

func (q *queue) setAttributes(r *request) (response, error) {
	return response{}, q.update(r.Attributes)
}

// update applies all of the changes to the queue's attributes, or none.
func (q *queue) update(changes map[string]string) error {
	changed, err := q.changedByCaller(changes)
	if err == nil {
		q.settings, q.modifiedAt = changed, q.now
	}
	return err
}

func (q *queue) getAttributes(r *request) (response, error) {
	all := map[string]string{
		"QueueArn":                              q.arn(),
		"ApproximateNumberOfMessages":           strconv.Itoa(q.counts[visible]),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(q.counts[inFlight]),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(q.counts[delayed]),
		"CreatedTimestamp":                      strconv.FormatInt(q.createdAt.time().Unix(), 10),
		"LastModifiedTimestamp":                 strconv.FormatInt(q.modifiedAt.time().Unix(), 10),
	}
	maps.Copy(all, q.attributes)
	chosen := map[string]string{}
	for _, name := range r.AttributeNames {
		switch {
		case name == "All":
			maps.Copy(chosen, all)
		case all[name] != "":
			chosen[name] = all[name]
		case rule(name, q.fifo) == nil:
			return response{}, unknownAttribute(name)
		}
	}
	return response{Attributes: chosen}, nil
}

func (q *queue) arn() string {
	return "arn:aws:sqs:" + q.server.options.Region + ":" + account + ":" + q.name
}
