package localsqs

import (
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"
)

const maxStatementActions = 7

func (q *queue) addPermission(r *request) (response, error) {
	if err := checkPermission(r); err != nil {
		return response{}, err
	}
	policy, err := q.accessPolicy()
	if err != nil {
		return response{}, err
	}
	if slices.ContainsFunc(policy.statements, hasLabel(r.Label)) {
		return response{}, invalidParameter("Value %s for parameter Label is invalid. Reason: The policy already has it.", r.Label)
	}
	policy.statements = append(policy.statements, appendJSON(nil, map[string]any{
		"Sid":       r.Label,
		"Effect":    "Allow",
		"Principal": map[string]any{"AWS": policyValue("arn:aws:iam::", r.AWSAccountIDs, ":root")},
		"Action":    policyValue("SQS:", r.Actions, ""),
		"Resource":  q.arn(),
	}))
	return response{}, q.setAccessPolicy(policy)
}

func (q *queue) removePermission(r *request) (response, error) {
	if r.Label == "" {
		return response{}, missingParameter("Label")
	}
	policy, err := q.accessPolicy()
	if err != nil {
		return response{}, err
	}
	if !slices.ContainsFunc(policy.statements, hasLabel(r.Label)) {
		return response{}, invalidParameter("Value %.80s for parameter Label is invalid. Reason: The policy does not have it.", r.Label)
	}
	policy.statements = slices.DeleteFunc(policy.statements, hasLabel(r.Label))
	return response{}, q.setAccessPolicy(policy)
}

func checkPermission(r *request) error {
	switch {
	case r.Label == "":
		return missingParameter("Label")
	case !isWord(r.Label, 80, "_-"):
		return invalidParameter("A label is 1 to 80 letters, digits, hyphens and underscores.")
	case len(r.Actions) == 0:
		return missingParameter("Actions")
	case len(r.Actions) > maxStatementActions:
		return refuse("OverLimit", "A statement can have up to %d actions. You have sent %d.", maxStatementActions, len(r.Actions))
	case len(r.AWSAccountIDs) == 0:
		return missingParameter("AWSAccountIds")
	}
	for _, action := range r.Actions {
		if !isGrantable(action) {
			return invalidParameter("Value %.80s for parameter Actions is invalid. Reason: It is not an action that another account can be granted.", action)
		}
	}
	for _, id := range r.AWSAccountIDs {
		if len(id) != 12 || strings.Trim(id, "0123456789") != "" {
			return invalidParameter("Value %.80s for parameter AWSAccountIds is invalid. Reason: An account ID is 12 digits.", id)
		}
	}
	return nil
}

// isGrantable reports whether an account other than the queue's owner can be allowed an action.
func isGrantable(action string) bool {
	switch action {
	case "*", "SendMessage", "ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility",
		"GetQueueAttributes", "GetQueueUrl", "ListDeadLetterSourceQueues", "PurgeQueue":
		return true
	}
	return false
}

// policyValue puts each name between a prefix and a suffix. As in SQS, one name gives a string and several give a list.
func policyValue(prefix string, names []string, suffix string) any {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = prefix + name + suffix
	}
	if len(values) == 1 {
		return values[0]
	}
	return values
}

func hasLabel(label string) func(statement json.RawMessage) bool {
	return func(statement json.RawMessage) bool {
		var fields struct{ Sid string }
		return json.Unmarshal(statement, &fields) == nil && fields.Sid == label
	}
}

// An accessPolicy is a queue's Policy attribute, which the server stores but does not enforce.
// Its parts stay as JSON, so that an edit keeps whatever SetQueueAttributes put there.
type accessPolicy struct {
	fields     map[string]json.RawMessage
	statements []json.RawMessage
}

// accessPolicy parses the queue's policy, or returns an empty one if it has none.
func (q *queue) accessPolicy() (accessPolicy, error) {
	text := q.attributes["Policy"]
	if text == "" {
		text = `{"Version":"2012-10-17","Id":"` + q.arn() + `/SQSDefaultPolicy"}`
	}
	var policy accessPolicy
	if err := json.Unmarshal([]byte(text), &policy.fields); err != nil || policy.fields == nil {
		return accessPolicy{}, refuse("InvalidAttributeValue", "The queue's Policy is not a JSON object. Replace it with SetQueueAttributes.")
	}
	if statement, ok := policy.fields["Statement"]; ok && json.Unmarshal(statement, &policy.statements) != nil {
		policy.statements = []json.RawMessage{statement} // A single statement need not be in a list.
	}
	return policy, nil
}

// setAccessPolicy stores the policy, or removes the attribute if no statement is left.
func (q *queue) setAccessPolicy(policy accessPolicy) error {
	var text []byte
	if len(policy.statements) > 0 {
		policy.fields["Statement"] = appendJSON(nil, policy.statements)
		text = appendJSON(nil, policy.fields)
	}
	return q.update(map[string]string{"Policy": string(text)})
}
