package format

import (
	"bytes"

	"source-sqs/internal/jsonwalk"
)

// A batch is a kind of object in which AWS delivers many records. Its value is the key of their array.
type batch string

const (
	notBatch   batch = ""
	cloudTrail batch = "Records"
	cloudWatch batch = "logEvents"
)

// awsBatch recognises the object at pos. Its first key rules out nearly every other record at little cost.
func (s *scanner) awsBatch() (found batch) {
	start := s.peek(lookahead)
	key, rest := firstKey(start)
	switch string(key) {
	case string(cloudTrail):
		if startsWithTrailEvent(rest) {
			found = cloudTrail
		}
	case "messageType", "owner", "logGroup", "logStream", "subscriptionFilters", "policyLevel", string(cloudWatch):
		if jsonwalk.Field(start, "logGroup") != nil && jsonwalk.Field(start, "logStream") != nil {
			found = cloudWatch
		}
	}
	if found != notBatch && s.Masked != nil && s.Masked(string(found)) {
		return notBatch
	}
	return found
}

// firstKey returns the first key of an object, if it has no escapes, and what follows the key.
func firstKey(object []byte) (key, rest []byte) {
	for i := 1; i < len(object); i++ {
		if object[i] == '"' {
			key, rest, _ = bytes.Cut(object[i+1:], []byte(`"`))
		}
		if !isSpace(object[i]) {
			break
		}
	}
	return key, rest
}

// startsWithTrailEvent tells CloudTrail's Records from a user's, and from those of S3 (version 2) and DynamoDB (no eventTime).
func startsWithTrailEvent(afterKey []byte) bool {
	event, isArray := bytes.CutPrefix(bytes.TrimLeft(afterKey, ": \t\r\n"), []byte("["))
	return isArray && bytes.HasPrefix(jsonwalk.Field(event, "eventVersion"), []byte(`"1.`)) && jsonwalk.Field(event, "eventTime") != nil
}

// batchRecords yields the records of the batch at pos. CloudWatch's check that it can reach a destination has none.
func (s *scanner) batchRecords(kind batch) error {
	s.begin()
	s.afterValue = true
	if start := s.peek(lookahead); kind == cloudWatch && string(jsonwalk.Field(start, "messageType")) == `"CONTROL_MESSAGE"` &&
		string(jsonwalk.Field(start, "logGroup")) == `""` {
		if s.skipValue('{') == nil && s.checkJSON() == nil {
			return nil
		}
		return s.resume(Piece{}, errMalformed)
	}
	return s.value('{', arrayPath{{string(kind)}})
}
