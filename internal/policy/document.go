package policy

import (
	"slices"
	"strings"
)

// A Document is an identity-based policy, as IAM reads it.
type Document struct {
	Version   string
	Statement []statement
}

type statement struct {
	Sid       string
	Effect    string
	Action    []string
	Resource  []string
	Condition condition `json:",omitempty"`
}

// A condition has values by operator and key.
type condition map[string]map[string]string

// allow adds a resource to the statement of that name, which always has the same actions.
func (d *Document) allow(sid, resource string, actions ...string) {
	i := slices.IndexFunc(d.Statement, func(s statement) bool { return s.Sid == sid })
	if i < 0 {
		i, d.Statement = len(d.Statement), append(d.Statement, statement{Sid: sid, Effect: "Allow", Action: actions})
	}
	resources := &d.Statement[i].Resource
	if at, found := slices.BinarySearch(*resources, resource); !found {
		*resources = slices.Insert(*resources, at, resource)
	}
}

// literal keeps IAM from reading text as a wildcard or a variable. It works after an ARN's fifth colon.
func literal(text string) string {
	return strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace(text)
}

// partitionOf returns a region's partition. The SDK does not export its own table.
func partitionOf(region string) string {
	for prefix, partition := range map[string]string{
		"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
		"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
	} {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}
