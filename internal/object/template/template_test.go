package template

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func fill(t *testing.T, text string, style Style, v Values) string {
	t.Helper()
	parsed, err := Parse(text, style)
	if err != nil {
		t.Fatal(err)
	}
	v.Queue, v.Time = "orders.fifo", cmp.Or(v.Time, time.Date(2025, time.December, 29, 15, 0, 0, 0, time.UTC))
	return parsed.Fill(v)
}

func TestFill(t *testing.T) {
	document := []byte(`{"a":{"b":"x/y é"},"n":1.50,"up":"..","nil":null,"u":"_system","list":[1],"a b":true,"\u0065":"e"}`)
	for text, want := range map[string]string{
		`%{.list[0]}/%{.["a b"]}`:  "1/true",
		"plain/100%":               "plain/100%",
		"%{queue}/%{yyyy-MM-dd}":   "orders.fifo/2025-12-29",
		"k=%{.a.b}/%{.n}/%{.up}":   "k=x%2Fy é/1.50/%2E.",
		"%{.nil}/%{.n.deeper}":     "no-value/no-value",
		"k=%{.nil}/k=%{.u}/%{.u}":  "k=" + hiveMissing + "/k=_system/%5Fsystem",
		`%{.list}%{."a b"}%{.e}/z`: "%5B1%5Dtruee/z",
	} {
		if got := fill(t, text, Key, Values{Document: document}); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	if got := fill(t, "logs-%{yyyy-MMM}-%{.a}", Index, Values{Time: time.Unix(0, 0)}); got != "logs-1970-jan-no-value" {
		t.Errorf("a record with its own time gives %q", got)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"%{type}": "write %{.type}", "%{.a[]}": "holds one value", "%{.}": "not the path of a field", "%{.a": "no }",
		strings.Repeat("%{.a}", 8): "too long", "%{day}": "write %{.day}", "%{YYYY}-%{queue}-%{MM}": "write yyyy",
		"%{yyyy-mm-dd}": "the month is MM; write a date as in %{yyyy-MM-dd}", "%{YYYYmmdd}": "write a date as in %{yyyy-MM-dd}",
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
				name := fill(t, "%{.v}", style, Values{Document: document})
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
