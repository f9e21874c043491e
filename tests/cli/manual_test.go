package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/tests/harness"
)

// A page is one Markdown file of the manual.
type page struct {
	path   string
	prose  string // all but the blocks
	blocks []block
}

// A block is fenced code.
type block struct {
	language, text string
	saveAs         string // the file that the sentence before it tells the reader to make
}

var (
	fence     = regexp.MustCompile("(?ms)(?:as\\s`([^`]+)`:\\s+)?^ *```(\\w*)\n(.*?)^ *```$")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan  = regexp.MustCompile("`([^`]+)`")
)

func readPage(t *testing.T, path string) page {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, found := range fence.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, block{saveAs: found[1], language: found[2], text: found[3]})
	}
	return p
}

func inEachPage(t *testing.T, test func(t *testing.T, p page)) {
	t.Parallel()
	paths, err := filepath.Glob(harness.ModuleRoot + "/docs/*.md")
	harness.Must(t, err)
	for _, path := range append(paths, harness.ModuleRoot+"/README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, readPage(t, path))
		})
	}
}

// anchors are those that GitHub gives the headings.
func (p page) anchors() (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksResolve(t *testing.T) {
	inEachPage(t, func(t *testing.T, p page) {
		for _, found := range link.FindAllStringSubmatch(p.prose, -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(found[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s leads to no file", found[1])
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s leads to no heading", found[1])
			}
		}
	})
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, harness.ModuleRoot+"/README.md")
	_, contents, _ := strings.Cut(readme.prose, "## Manual")
	inEachPage(t, func(t *testing.T, p page) {
		if p.path != readme.path && !strings.Contains(contents, "(docs/"+filepath.Base(p.path)+")") {
			t.Error("the README's table lacks it")
		}
	})
}

// Kubernetes' objects have tests of their own.
var manifest = regexp.MustCompile(`(?m)^apiVersion:`)

func TestTheManualsConfigurationsLoad(t *testing.T) {
	inEachPage(t, func(t *testing.T, p page) {
		for _, b := range p.blocks {
			if b.language != "yaml" || manifest.MatchString(b.text) {
				continue
			}
			if _, err := config.Load(harness.WriteConfig(t, "%s", b.text), func(string) string { return "secret" }, destinations.Check); err != nil {
				t.Errorf("%v, in:\n%s", err, b.text)
			}
		}
	})
}

// A schemaNode is as much of a JSON Schema as names its fields.
type schemaNode struct {
	Properties map[string]schemaNode
	Items      *schemaNode
	OneOf      []schemaNode
}

// fields returns the path of every field that has no fields itself, as the manual writes it.
func (n schemaNode) fields(path string) (paths []string) {
	for name, field := range n.Properties {
		paths = append(paths, field.fields(strings.TrimPrefix(path+"."+name, "."))...)
	}
	for _, choice := range n.OneOf {
		paths = append(paths, choice.fields(path)...)
	}
	if n.Items != nil && n.Items.Properties != nil {
		paths = append(paths, n.Items.fields(path+"[]")...)
	}
	if paths == nil {
		return []string{path}
	}
	return paths
}

// column returns the names in code that stand beneath a table's heading, without flags.
func column(t *testing.T, file, title string) (names []string) {
	t.Helper()
	position := -1
	for line := range strings.Lines(readPage(t, harness.ModuleRoot+"/docs/"+file).prose) {
		cells := strings.Split(line, "|")
		switch {
		case position < 0:
			position = slices.Index(cells, " "+title+" ")
		case len(cells) <= position:
			return slices.DeleteFunc(names, func(name string) bool { return name[0] == '-' || strings.Contains(name, ":") })
		default:
			for _, found := range codeSpan.FindAllStringSubmatch(cells[position], -1) {
				names = append(names, found[1])
			}
		}
	}
	t.Fatalf("%s has no table with the column %s", file, title)
	return nil
}

func TestTheManualAndTheSchemaHaveTheSameFields(t *testing.T) {
	t.Parallel()
	var root schemaNode
	harness.Must(t, json.Unmarshal([]byte(harness.SourceSQS("spec").Run(t).WantStatus(0).Stdout), &root))
	// These two are told of in words, being no settings: an editor's hint, and another way to write dlq.
	delete(root.Properties, "$schema")
	delete(root.Properties["dlq"].Properties, "s3")

	wantSame := func(what string, documented, known []string) {
		for _, name := range known {
			if !slices.Contains(documented, name) {
				t.Errorf("%s: the manual lacks %s", what, name)
			}
		}
		for _, name := range documented {
			if !slices.Contains(known, name) {
				t.Errorf("%s: the schema lacks %s", what, name)
			}
		}
	}
	for name, documented := range map[string][]string{
		"credentials": append(column(t, "configuration.md", "Other fields of `credentials`"), "auth_type"),
		"dataStreams": column(t, "data-streams.md", "Field of `dataStreams`"),
		"sink":        column(t, "configuration.md", "Field of `sink`"),
		"dlq":         column(t, "dead-letters.md", "Field of `dlq`"),
	} {
		wantSame(name, documented, root.Properties[name].fields(""))
		root.Properties[name] = schemaNode{} // the first table has only its name
	}
	root.Properties["sinks"] = schemaNode{} // each is a sink
	wantSame("the top level", column(t, "configuration.md", "Field"), root.fields(""))
}
