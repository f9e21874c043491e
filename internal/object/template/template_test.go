package template

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
)

func fill(t *testing.T, text string, style Style, r sink.Record) string {
	t.Helper()
	parsed, err := Parse(text, style)
	if err != nil {
		t.Fatal(err)
	}
	r.QueueURL = "https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo"
	return parsed.Fill(&r, time.Date(2025, time.December, 29, 15, 0, 0, 0, time.UTC))
}

func TestFill(t *testing.T) {
	document := []byte(`{"a":{"b":"x/y é"},"n":1.50,"up":"..","nil":null,"u":"_system","list":[1],"a b":true,"\u0065":"e"}`)
	for text, want := range map[string]string{
		"plain/100%":               "plain/100%",
		"%{queue}/%{yyyy-MM-dd}":   "orders.fifo/2025-12-29",
		"k=%{.a.b}/%{.n}/%{.up}":   "k=x%2Fy é/1.50/%2E.",
		"%{.nil}/%{.n.deeper}":     "no-value/no-value",
		"k=%{.nil}/k=%{.u}/%{.u}":  "k=" + hiveMissing + "/k=_system/%5Fsystem",
		`%{.list}%{."a b"}%{.e}/z`: "%5B1%5Dtruee/z",
	} {
		if got := fill(t, text, Key, sink.Record{Document: document}); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	if got := fill(t, "logs-%{yyyy-MMM}-%{.a}", Index, sink.Record{Meta: stage.Meta{Time: time.Unix(0, 0)}}); got != "logs-1970-jan-no-value" {
		t.Errorf("a record with its own time gives %q", got)
	}
}

func TestTimePatternsUseTheDocumentsTimeOrElseTheSentTime(t *testing.T) {
	own, sent := time.Date(2020, time.May, 6, 0, 0, 0, 0, time.UTC), time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)
	for want, r := range map[string]sink.Record{"2020-05-06": {Meta: stage.Meta{Time: own}, SentAt: sent}, "2024-03-01": {SentAt: sent}, "2025-12-29": {}} {
		for _, style := range []Style{Folder, Key, Index, Topic} {
			if got := fill(t, "%{yyyy-MM-dd}", style, r); got != want {
				t.Errorf("style %d gives %s, want %s", style, got, want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"%{type}": "write %{.type}", "%{.a[0]}": "not the path of a field", "%{.}": "not the path of a field", "%{.a": "no }",
		strings.Repeat("%{.a}", 8): "too long", "%{day}": "write %{.day}", "%{YYYY}-%{queue}-%{MM}": "write yyyy",
	} {
		if _, err := Parse(text, Index); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestWhatWasMisfiledCanBeFound(t *testing.T) {
	stored, err := ParseStored("%{YYYY-MM-DD}/%{.a}/", Key)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"2027-12-364/_system/a.jsonl", "2027-12-364/" + hiveMissing + "/a.jsonl"} {
		if !stored.Prefixes().MatchString(key) {
			t.Errorf("%s is not found", key)
		}
	}
}

func FuzzValuesAreValidAndDistinct(f *testing.F) {
	long := strings.Repeat("é/", 300)
	for _, pair := range [][2]string{
		{".", ".."},
		{"a/b", "a%2Fb"},
		{"a\x00", "a_"},
		{"US", "us"},
		{"_a", "x_a"},
		{"+", "-"},
		{"_a", "%5Fa"},
		{"a" + copyingSuffix, "_"},
		{long + "a", long + "b"},
		{"", hiveMissing},
		{"", nameMissing},
		{"__consumer_offsets", ".kibana"},
	} {
		f.Add(pair[0], pair[1])
	}
	segment := regexp.MustCompile(`^[^_./\\\x00-\x1f][^/\\\x00-\x1f]*$`)
	valid := map[Style]*regexp.Regexp{
		Folder: segment, Key: segment,
		Index: regexp.MustCompile(`^[^-_+.A-Z "*\\<|,>/?#:][^A-Z "*\\<|,>/?#:]*$`), Topic: regexp.MustCompile(`^[\w.-]+$`),
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			t.Skip()
		}
		for style, shape := range valid {
			nameOf := func(value string) string {
				document, _ := json.Marshal(map[string]string{"v": value})
				name := fill(t, "%{.v}", style, sink.Record{Document: document})
				if !shape.MatchString(name) || len(name) > maxValueBytes || !utf8.ValidString(name) || name == "." || name == ".." ||
					style.isPath() && strings.HasSuffix(name, copyingSuffix) {
					t.Errorf("style %d gives %q for %q", style, name, value)
				}
				return name
			}
			if name := nameOf(a); a != b && name == nameOf(b) || name != a && name == nameOf(name) {
				t.Errorf("style %d gives %q for two values", style, name)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`a/%{queue}/%{.a."b c"}/%{yyyy}`)
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse(text, Key); err == nil && !strings.HasPrefix(parsed.Example(), parsed.Fixed()) {
			t.Errorf("%q gives %q, from the fixed part %q", text, parsed.Example(), parsed.Fixed())
		}
	})
}
