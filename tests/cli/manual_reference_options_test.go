package cli_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/sink/destinations"
	"source-sqs/tests/harness"
)

// optionFlags maps an option to the flag of capture that sets it, unless the two have the same name.
var optionFlags = map[string]string{
	"bindings.queuePrefix":    "queue-prefix",
	"bindings.routingKeys":    "routing-key",
	"bindings.onMismatch":     "on-mismatch",
	"bindings.payloadBuckets": "payload-bucket",
	"bindings.recordStart":    "record-start",
	"bindings.deleteWhen":     "delete-when",
	"advanced.endpoint":       "endpoint",
	"sinks":                   "sink",
	"sink.url":                "sink",
	"sink.max_retries":        "max-retries",
	"sink.gzip":               "gzip",
	"dlq.url":                 "dlq",
}

// An optionsPage turns the configuration file's schema into a list for each object.
type optionsPage struct {
	strings.Builder
	t    *testing.T
	help string // of capture
}

func TestTheReferenceOfOptionsIsCurrent(t *testing.T) {
	t.Parallel()
	// The library's type has room for only one name under "type", and keeps no unknown keywords.
	text := strings.ReplaceAll(harness.SourceSQS("spec").Run(t).WantStatus(0).Stdout, `"x-unit"`, `"format"`)
	text = regexp.MustCompile(`"type":\s*\[\s*("\w+")[^\]]*\]`).ReplaceAllString(text, `"type":$1`)
	var root jsonschema.Schema
	harness.Must(t, json.Unmarshal([]byte(text), &root))
	sink := root.Properties.Value("sink")

	p := &optionsPage{t: t, help: helpOf(t, "capture")}
	p.WriteString("# Options\n\nThese are the fields of a [configuration file](configuration.md). Each is a string unless it says otherwise, " +
		"and is shown with any\nflag that sets it.\n\n## Top level\n\n")
	p.list("", &root, everyOption)
	for name, field := range root.Properties.FromOldest() {
		switch object := objectOf(field); {
		case name == "sinks": // each is a sink
		case name == "sink":
			p.describeSink(object)
		case name == "dlq":
			p.describeDLQ(object, sink)
		case field.OneOf != nil:
			fmt.Fprintf(&p.Builder, "\n## %s\n", name)
			for _, choice := range field.OneOf {
				fmt.Fprintf(&p.Builder, "\n### %s\n\n", choice.Title)
				p.list(name, choice, everyOption)
			}
		case object != nil:
			fmt.Fprintf(&p.Builder, "\n## %s\n\n", name)
			p.list(name, object, everyOption)
		}
	}
	wantCurrent(t, "options.md", p.String())
}

func everyOption(string) bool { return true }

// describeSink puts together the options that the same sinks accept.
func (p *optionsPage) describeSink(sink *jsonschema.Schema) {
	p.WriteString("\n## sink and sinks\n")
	var groups []string
	for name := range sink.Properties.KeysFromOldest() {
		if sinks := sinksThatAccept(name); !slices.Contains(groups, sinks) {
			groups = append(groups, sinks)
		}
	}
	for _, sinks := range groups {
		fmt.Fprintf(&p.Builder, "\nFor %s:\n\n", sinks)
		p.list("sink", sink, func(name string) bool { return sinksThatAccept(name) == sinks })
	}
	p.WriteString("\n### columns\n\nEach column is a [type](tables.md#columns), or has these fields.\n\n")
	p.list("sink.columns", sink.Properties.Value("columns").AdditionalProperties, everyOption)
}

// describeDLQ only names the options that a sink has too.
func (p *optionsPage) describeDLQ(dlq, sink *jsonschema.Schema) {
	p.WriteString("\n## dlq\n\n")
	var shared []string
	p.list("dlq", dlq, func(name string) bool {
		if other := sink.Properties.Value(name); other == nil || other.Description != dlq.Properties.Value(name).Description {
			return true
		}
		shared = append(shared, "`"+name+"`")
		return false
	})
	fmt.Fprintf(&p.Builder, "\nThese are as for an S3 sink: %s.\n", strings.Join(shared, ", "))
}

// objectOf returns the schema that has a field's own fields, or nil if it has none.
func objectOf(field *jsonschema.Schema) *jsonschema.Schema {
	if field.Items != nil {
		field = field.Items
	}
	if field.Properties == nil {
		return nil
	}
	return field
}

func (p *optionsPage) list(path string, object *jsonschema.Schema, include func(name string) bool) {
	for name, field := range object.Properties.FromOldest() {
		if field.Description == "" || !include(name) { // one without a description is hidden from users
			continue
		}
		var notes []string
		if value := valueOf(field); value != "string" {
			notes = append(notes, value)
		}
		if field.Default != nil && field.Type != "object" && name != "auth_type" {
			notes = append(notes, fmt.Sprintf("default `%v`", field.Default))
		}
		if setter := p.flagFor(path, name); setter != "" {
			notes = append(notes, "`--"+setter+"`")
		}
		fmt.Fprintf(&p.Builder, "- `%s`", name)
		if notes != nil {
			fmt.Fprintf(&p.Builder, " (%s)", strings.Join(notes, "; "))
		}
		fmt.Fprintf(&p.Builder, ": %s\n", plainText.Replace(field.Description))
	}
}

// flagFor returns the name of the flag that sets an option, if there is one.
func (p *optionsPage) flagFor(path, option string) string {
	exists := func(name string) bool { return strings.Contains(p.help, "\n      --"+name+" ") }
	if name, listed := optionFlags[strings.TrimPrefix(path+"."+option, ".")]; listed {
		if !exists(name) {
			p.t.Errorf("capture has no flag --%s", name)
		}
		return name
	}
	if (path == "" || path == "bindings") && exists(option) {
		return option
	}
	return ""
}

func sinksThatAccept(option string) string {
	var accept, refuse []string
	for _, row := range destinations.Table() {
		if row.Accepts(option) {
			accept = append(accept, string(row.Kind))
		} else {
			refuse = append(refuse, string(row.Kind))
		}
	}
	switch len(refuse) {
	case 0:
		return "every sink"
	case 1:
		return "all but " + refuse[0]
	}
	return strings.Join(accept, ", ")
}

// valueOf describes a field's type and range.
func valueOf(field *jsonschema.Schema) string {
	s := field
	if s.AnyOf != nil {
		s = s.AnyOf[0] // the others allow a variable or a blank
	}
	switch {
	case s.Const != nil:
		return fmt.Sprintf("`%v`", s.Const)
	case s.Enum != nil:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, fmt.Sprintf("`%v`", choice))
		}
		return strings.Join(choices, ", ")
	case s.Items != nil && s.MaxItems != nil:
		return fmt.Sprintf("list of up to %d", *s.MaxItems)
	case s.Items != nil && strings.HasPrefix(valueOf(s.Items), "`"):
		return "list of " + valueOf(s.Items)
	case s.Items != nil:
		return "list"
	case field.Format == "bytes":
		return "size, up to " + inBinaryUnits(s.Maximum)
	case s.Minimum != "":
		return fmt.Sprintf("%s, at least %s", s.Type, s.Minimum)
	case isDuration(s):
		return "duration"
	case s.MinLength != nil && s.MaxLength != nil:
		return fmt.Sprintf("%d-%d characters", *s.MinLength, *s.MaxLength)
	case s.MaxLength != nil:
		return fmt.Sprintf("up to %d characters", *s.MaxLength)
	}
	return s.Type
}

// isDuration recognizes the pattern that requires a number with a unit.
func isDuration(s *jsonschema.Schema) bool {
	pattern := regexp.MustCompile(s.Pattern)
	return pattern.MatchString("90 seconds") && !pattern.MatchString("90")
}

func inBinaryUnits(bytes json.Number) string {
	n, _ := bytes.Int64() // the schema's sizes are integers
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprint(n, " ", units[0])
}
