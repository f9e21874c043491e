package send

import (
	"bytes"
	"encoding/json"
	"slices"

	"source-sqs/internal/format/recording"
)

// storedForm says what is wrong with sending a line of a file that source-sqs or the AWS CLI
// wrote, which holds more than a body. The caller prefixes it with "Line N". It is empty for any other line.
func storedForm(line []byte) string {
	// Few lines get past this search, which is far cheaper than a parse.
	mentions := func(name string) bool { return bytes.Contains(line, []byte(name)) }
	if !slices.ContainsFunc([]string{`"_meta"`, `"failedData"`, `"MessageId"`, `-recording"`}, mentions) {
		return ""
	}
	top := firstObject(line)
	meta := firstObject(top["_meta"])
	switch {
	case meta.has("queueUrl"), meta.has("messageId"):
		return "is a captured document, with its _meta: use the replay command to send the original messages"
	case top.has("failedData"), firstObject(top["dlqObjects"]).has("failedData"), firstObject(top["entry"]).has("failedData"):
		return "holds dead letters: use dlq replay with --sink sqs:QUEUE to send their messages"
	case recording.IsHeader(line), top.has("MessageId", "Body"), firstObject(top["Messages"]).has("MessageId", "Body"):
		return "is part of a recording: serve it with local --load"
	}
	return ""
}

type members map[string]json.RawMessage

// firstObject returns the object that text is, or that begins its array. Of anything else it returns nil.
func firstObject(text []byte) members {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if firstNonSpace(text) == '[' {
		_, _ = decoder.Token() // the bracket
	}
	var first members
	if decoder.Decode(&first) != nil {
		return nil
	}
	return first
}

func (o members) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return o[name] == nil })
}
