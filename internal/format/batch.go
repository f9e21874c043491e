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

// batchOf recognises an object by its start.
func (s *scanner) batchOf(start []byte) batch {
	kind := batchByFirstKey(start)
	switch {
	case kind == notBatch,
		kind == cloudTrail && !startsWithTrailEvent(start),
		kind == cloudWatch && (jsonwalk.Field(start, "logGroup") == nil || jsonwalk.Field(start, "logStream") == nil),
		s.Masked != nil && s.Masked(string(kind)):
		return notBatch
	}
	return kind
}

// batchByFirstKey says what an object may be. It rules out nearly every other record at little cost.
func batchByFirstKey(object []byte) batch {
	start := 1
	for start < len(object) && isSpace(object[start]) {
		start++
	}
	if start == len(object) || object[start] != '"' {
		return notBatch
	}
	switch key := object[start+1:]; string(key[:plainPrefix(key)]) {
	case string(cloudTrail):
		return cloudTrail
	case "messageType", "owner", "logGroup", "logStream", "subscriptionFilters", "policyLevel", string(cloudWatch):
		return cloudWatch
	}
	return notBatch
}

// startsWithTrailEvent tells CloudTrail's Records from a user's, and from those of S3 (version 2) and DynamoDB (no eventTime).
func startsWithTrailEvent(object []byte) bool {
	_, value, _ := bytes.Cut(object, []byte(":"))
	event, isArray := bytes.CutPrefix(bytes.TrimSpace(value), []byte("["))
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
