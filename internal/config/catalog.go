package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/schema"
)

// sqsImage matches Estuary's image and this connector's, in any registry and with any tag or digest.
var sqsImage = regexp.MustCompile(`(^|/)source-sqs([:@]|$)`)

func isCatalog(root *schema.Node) bool {
	for name := range root.Fields {
		if slices.Contains([]string{"captures", "collections", "materializations", "import"}, strings.ToLower(name)) {
			return true
		}
	}
	return false
}

// fromCatalog returns the tree of the File that a Flow catalog's capture of SQS stands for, or nil.
func (l *loader) fromCatalog(catalog *schema.Node) *schema.Node {
	capture := l.onlyCapture(catalog)
	if capture == nil {
		return nil
	}
	for _, name := range []string{"disable", "disabled", "delete"} {
		if value := l.field(capture, name); !value.Blank() && value.Scalar != false {
			l.report(value.Place, "the capture has %s, and capturing would empty its queues: remove that, or set shards.disable", name)
		}
	}
	root := schema.NewObject(capture.Place)
	if endpoint := l.endpointOf(capture); endpoint != nil {
		maps.Copy(root.Fields, endpoint.Fields)
	}
	bindings := l.bindingsOf(capture)
	if l.disabled(l.field(capture, "shards")) {
		for _, resource := range bindings.Items {
			l.skip(resource)
		}
	} else {
		l.add(root, "bindings", bindings)
	}
	for _, name := range []string{"sink", "sinks", "dlq", "pipeline"} {
		if value := l.field(catalog, name); value != nil {
			l.add(root, name, value)
		}
	}
	return root
}

// onlyCapture returns the one capture that there is or, among several, the one of SQS.
func (l *loader) onlyCapture(catalog *schema.Node) *schema.Node {
	captures := l.field(catalog, "captures")
	if captures == nil {
		l.report(catalog.Place, "the catalog has no captures, and imports are not followed: give the file that has the capture")
		return nil
	}
	found := slices.Collect(maps.Values(captures.Fields))
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(capture *schema.Node) bool { return !l.hasSQSImage(capture) })
	}
	if len(found) != 1 {
		l.report(captures.Place, "the catalog has %d captures, %d of them with a source-sqs image: give the one that you mean a file of its own", len(captures.Fields), len(found))
		return nil
	}
	return found[0]
}

func (l *loader) hasSQSImage(capture *schema.Node) bool {
	image := l.field(l.field(l.field(capture, "endpoint"), "connector"), "image")
	if image == nil {
		return false
	}
	name, _ := image.Scalar.(string)
	return sqsImage.MatchString(name)
}

func (l *loader) endpointOf(capture *schema.Node) *schema.Node {
	endpoint := l.field(capture, "endpoint")
	for _, kind := range []string{"connector", "local"} {
		if config := l.field(l.field(endpoint, kind), "config"); !config.Blank() {
			return l.inline(config, "config")
		}
	}
	l.report(capture.Place, "the capture has no endpoint.connector.config or endpoint.local.config")
	return nil
}

// bindingsOf returns the resources of the bindings that are enabled.
func (l *loader) bindingsOf(capture *schema.Node) *schema.Node {
	bindings := l.field(capture, "bindings")
	if bindings.Blank() {
		return schema.NewList(capture.Place)
	}
	if bindings.Items == nil {
		return bindings // the schema says what is wrong with it
	}
	enabled := schema.NewList(bindings.Place)
	for _, binding := range bindings.Items {
		if l.disabled(binding) {
			l.skip(l.field(binding, "resource"))
			continue
		}
		resource := l.field(binding, "resource")
		if resource.Blank() {
			l.report(binding.Place, "the binding has no resource")
		} else if resource = l.inline(resource, "resource"); resource != nil {
			delete(resource.Fields, "_meta") // Flow's
			enabled.Items = append(enabled.Items, resource)
		}
	}
	return enabled
}

// skip counts a disabled binding. Its resource is not checked, nor read if it is in another file.
func (l *loader) skip(resource *schema.Node) {
	l.skipped++
	if resource.Blank() {
		return
	}
	l.skippedStages = l.skippedStages || resource.Fields == nil
	for name := range resource.Fields {
		l.skippedStages = l.skippedStages || !slices.Contains([]string{"queueUrl", "routingKeys", "onMismatch", "_meta"}, name)
	}
}

// inline returns an object that is written in place, or in a file whose path is relative to the catalog.
func (l *loader) inline(value *schema.Node, name string) *schema.Node {
	path, isPath := value.Scalar.(string)
	switch {
	case value.Fields != nil:
		return value
	case !isPath:
		l.report(value.Place, "%s must be an object with fields, or the path of a file", name)
		return nil
	}
	return l.open(relativeTo(value.File, path), value.Place, "the file that "+name+" names")
}

// disabled is strict, since a disable that went unnoticed would empty a queue.
func (l *loader) disabled(object *schema.Node) bool {
	if misspelt := l.field(object, "disabled"); misspelt != nil {
		l.report(misspelt.Place, "disabled is not a known field: did you mean disable?")
	}
	value := l.field(object, "disable")
	if value.Blank() {
		return false
	}
	disable, ok := value.Scalar.(bool)
	if !ok {
		l.report(value.Place, "disable must be true or false")
	}
	return disable
}

// field returns an object's field, or nil. Flow's other fields are passed over, but not this one in another letter case.
func (l *loader) field(object *schema.Node, name string) *schema.Node {
	if object == nil {
		return nil
	}
	found := object.Fields[name]
	for other, value := range object.Fields {
		if other != name && strings.EqualFold(other, name) {
			l.report(value.Place, "%s is not a known field: did you mean %s?", schema.Path{other}, name)
			found = value
		}
	}
	return found
}
