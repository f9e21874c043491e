package cli_test

import (
	"io/fs"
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

// readManual reads a page by its path under docs.
func readManual(t *testing.T, name string) page {
	t.Helper()
	return readPage(t, harness.ModuleRoot+"/docs/"+name)
}

// name is the page's path from the top of the repository.
func (p page) name() string { return strings.TrimPrefix(p.path, harness.ModuleRoot+"/") }

// inEachPage runs a subtest for the README, and for every page in docs and its subfolders.
func inEachPage(t *testing.T, test func(t *testing.T, p page)) {
	t.Parallel()
	names := []string{"README.md"}
	harness.Must(t, fs.WalkDir(os.DirFS(harness.ModuleRoot), "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			names = append(names, name)
		}
		return err
	}))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, readPage(t, harness.ModuleRoot+"/"+name))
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
		if p.path != readme.path && !strings.Contains(contents, "("+p.name()+")") {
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
			if _, err := config.Load(harness.WriteConfig(t, "%s", b.text), func(string) string { return "secret-of-sixteen-bytes" }, destinations.Check); err != nil {
				t.Errorf("%v, in:\n%s", err, b.text)
			}
		}
	})
}
