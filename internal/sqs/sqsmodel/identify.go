package sqsmodel

import (
	"errors"
	"strings"
)

// The functions of this file take a queue by its name, its URL or its ARN.

// CheckQueue returns an error unless queue is a name, URL or ARN. The caller prefixes it with a subject.
func CheckQueue(queue string) error {
	if strings.Contains(queue, "/") {
		_, err := ParseURL(queue)
		return err
	}
	if !ValidName(Identify(queue).Name) {
		return errors.New("does not give a queue's name, URL or ARN: a name is " + NameRule)
	}
	return nil
}

// Identify returns the parts of a queue's URL or ARN. Any other text is treated as a name.
func Identify(queue string) Queue {
	if q, err := ParseARN(queue); err == nil {
		return q
	}
	if q, err := ParseURL(queue); err == nil {
		return q
	}
	return Queue{Name: queue, FIFO: IsFIFO(queue)}
}

// Match reports whether two queues match in every field that both have.
func Match(a, b Queue) bool {
	agree := func(x, y string) bool { return x == y || x == "" || y == "" }
	return a.Name == b.Name && agree(a.Account, b.Account) && agree(a.Region, b.Region)
}

// QueueName returns a queue's name, with its .fifo suffix. It checks nothing, and so is cheap.
func QueueName(queue string) string {
	queue = strings.TrimRight(queue, "/")
	return queue[strings.LastIndexAny(queue, "/:")+1:]
}

// NameOr returns the name that a binding gives its queue, or the queue's own if that is empty.
func NameOr(name, queue string) string {
	if name != "" {
		return name
	}
	return QueueName(queue)
}

// RegionOf returns the region that a queue's URL or ARN names, or "" if it names none.
func RegionOf(queue string) string { return Identify(queue).Region }

// IsFIFO reports whether a queue keeps order.
func IsFIFO(queue string) bool { return strings.HasSuffix(queue, FIFOSuffix) }
