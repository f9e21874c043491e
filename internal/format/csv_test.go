package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// readCSV describes each piece as its JSON, with ' for ", or as ! and the cause of its rejection.
func readCSV(t testing.TB, options CSVOptions, r io.Reader) (pieces []string, err error) {
	t.Helper()
	held := 0
	reserve := func(change int) error { held += change; return nil }
	err = new(Splitter).Each(Mode{Kind: KindCSV, CSV: options}, r, reserve, func(p *Piece) error {
		if p.Err != nil {
			pieces = append(pieces, "!"+p.Err.Error())
			return nil
		}
		if !json.Valid(p.Data) || !utf8.Valid(p.Data) || len(p.Data) > 128<<10 && held == 0 {
			t.Errorf("got %.80q with %d reservations", p.Data, held)
		}
		checkBuilt(t, p)
		pieces = append(pieces, strings.ReplaceAll(string(p.Data), `"`, "'"))
		return nil
	})
	if held != 0 {
		t.Errorf("%d reservations were not released", held)
	}
	return pieces, err
}

func expectCSV(t *testing.T, options CSVOptions, input string, want ...string) {
	t.Helper()
	got, err := readCSV(t, options, strings.NewReader(input))
	if err != nil || !slices.EqualFunc(got, want, func(got, want string) bool {
		return got == want || want[0] == '!' && got[0] == '!' && strings.Contains(got, want[1:])
	}) {
		t.Errorf("%.120q: got %.200q, %v; want %.200q", input, got, err, want)
	}
}

var csvForms = []string{
	"id,name\n1,Al\n2,Bo\n",
	"\ufeffid;name\r\n1;Al\r\n\r\n;\r\n2;Bo",
	"id\tname\r1\tAl\r2\tBo\r",
	"id|name\r\r\n1|Al\r\r\n2|Bo\r\r\n\x1a",
	"sep=:\nid:name\n1:Al\n2:Bo\n",
	"id,name,\n1,Al,\n2,Bo,\n",
	"id,name\n1,Al,\n2,Bo,\n",
	"id,name,\n1,Al\n2,Bo\n",
	",id,name\n,1,Al\n,2,Bo\n",
	"id, name\n1, Al\n2, \"Bo\" \n",
	"\"id\",\"name\"\n\"1\", \"Al\"\n\"2\",\"Bo\"",
	"Staff, by name\n\nid,name\n1,Al\n2,Bo\n",
	"Staff, by name, today\n\nid,name\n1,Al\n2,Bo\n",
	"Staff\nid,name\n1,Al\n2,Bo\n",
	"Staff, by name;;\nMade;;\n;;\nid;name;\n1;Al;\n2;Bo;\n",
	"Staff, by name\n\nid\tname\n1\tAl\n2\tBo\n",
	"Staff,\nid,name\n1,Al\n\ufeffStaff,\n\"id\",name\n2,Bo\n",
}

func TestCSVFormsGiveTheSameRecords(t *testing.T) {
	for _, input := range csvForms {
		expectCSV(t, CSVOptions{}, input, "{'id':'1','name':'Al'}", "{'id':'2','name':'Bo'}")
	}
}

var csvExamples = [][]string{
	{""},
	{"a,b\n"},
	{";;;\n\n"},
	{"a,b\r\n007,\"x \"\"y\"\"\r\n\r\nz\"\r\n1\r\n", `{'a':'007','b':'x \'y\'\n\nz'}`, "!line 5 has too few"},
	{"a,b\r1,\"x\ry\nz\"\r", `{'a':'1','b':'x\ny\nz'}`},
	{"a,b\n1, x\ry\n2,5\" disk\n", `{'a':'1','b':' x\ry'}`, `{'a':'2','b':'5\' disk'}`},
	{"a;b\nx;1,50\n", "{'a':'x','b':'1,50'}"},
	{"a,b\nx,p|q\ny,r|s\n", "{'a':'x','b':'p|q'}", "{'a':'y','b':'r|s'}"},
	{"a,b\n1,2\nb,a\n3,4\n", "{'a':'1','b':'2'}", "{'b':'3','a':'4'}"},
	{"land,2020\nx,5\n", "{'land':'x','2020':'5'}"},
	{"id,_meta\n1,\u2028\x7f\n", "{'id':'1','_meta':'\\u2028\x7f'}"},
	{"id\n1\n", "{'id':'1'}"},
	{"Made,today\n\na,b,c\n1,2,3\n", "{'a':'1','b':'2','c':'3'}"},
	{"name,note\nAda,hi, there\n1,2,3\n", "!line 1 may not be a title"},
	{"Ada,,\nBob,,\nCy,Rome,IT\nDi,Oslo,NO\n", "!line 1 may not be a title"},
	{"Report,Q1\n\nid,email\n1,a@x\n", "{'id':'1','email':'a@x'}"},
	{"Exported by,Ann\nid,email\n1,a@x\n", "!line 1 or line 2 could be the header"},
	{"Report,Q1\nBy,Ann\n\nid,email\n1,a@x\n", "!line 1 or line 4 could be the header"},
	{"Report,Q1\n\nname,city\nAl,Rome\n", "{'name':'Al','city':'Rome'}"},
	{"Zoo,Spring 2026\n\nGenus,Habitat\nUrsus,Forest\n", "{'Genus':'Ursus','Habitat':'Forest'}"},
	{"Zoo,Spring\n\nGenus,Habitat\nUrsus,Forest\n", "!line 1 or line 3 could be the header"},
	{"name,age\nAl,n/a\nBo,5\n", "{'name':'Al','age':'n/a'}", "{'name':'Bo','age':'5'}"},
	{"name,city\n\nAl,Rome\n\nBo,Oslo\n", "{'name':'Al','city':'Rome'}", "{'name':'Bo','city':'Oslo'}"},
	{"id,email\n1,a@x\n\nsku,qty\nA,3\nid,email\n2,b@x\n", "{'id':'1','email':'a@x'}", "!line 4 is in what looks like a second table", "!from line 4", "{'id':'2','email':'b@x'}"},
	{"id,n\n1,2\n\nTotal,2\n", "{'id':'1','n':'2'}", "{'id':'Total','n':'2'}"},
	{"'id','email'\n'1','a@x'\n", "!line 1 has its fields in single quotes"},
	{"a\tb\n1\t\"x\n2\ty\"\n3\t\"Al\" B\n4\t\"z\n", `{'a':'1','b':'\'x'}`, `{'a':'2','b':'y\''}`, `{'a':'3','b':'\'Al\' B'}`, `{'a':'4','b':'\'z'}`},
	{"a\tb\n1\t\"x\ny\"\n2\t\"p\tq\"\n", `{'a':'1','b':'x\ny'}`, `{'a':'2','b':'p\tq'}`},
	{"a,b\n1,2,3\n4\n5,\xff\n6,7\n", "!line 2 has too many", "!line 3 has too few", "!line 4 ", "{'a':'6','b':'7'}"},
	{"a,b\nw,x,y\np,q,r\n", "!line 2 has too many", "!line 3 has too many"},
	{"a,b\n1,\n2,x,\n", "{'a':'1','b':''}", "!line 3 has too many"},
	{"a,b\n1,\"x\n2,\"y\"\n3,\"z\n4,w\n", "!line 2 has a quote", "{'a':'2','b':'y'}", "!line 4 has a quote", "{'a':'4','b':'w'}"},
	{"a,\"b\n1,2\n", "!line 1 has a quote"},
	{"a,b,a\n1,2,3\n", "!line 1 gives columns 1 and 3 the same name"},
	{",b\n0,x\n", "!line 1 has no name for column 1"},
	{"\n1,Al\n2,Bo\n", "!line 2 has values"},
	{"Al,1990\nBo,1985\n", "!csv.columns"},
	{"name, age\nAl,unknown\nBo,5\n", "!line 2 or line 1 could be the header"},
	{"Al\nBo\n", "!csv.delimiter"},
	{"a,b;c\nx,y;z\n", "!csv.delimiter"},
}

func TestCSVExamples(t *testing.T) {
	for _, e := range csvExamples {
		expectCSV(t, CSVOptions{}, e[0], e[1:]...)
	}
}

func TestCSVOptions(t *testing.T) {
	for _, input := range []string{"1;2\n", "A,B\n1,2\n", "a,a\n1,2\n", ",b\n1,2\n", "Staff, today\na,b\n1,2\n", "Title\na,b\n1,2\n"} {
		expectCSV(t, CSVOptions{Columns: []string{"a", "b"}}, input, "{'a':'1','b':'2'}")
	}
	for _, input := range []string{"b,a\n2,1\n", "B,A\n2,1\n", "Report,Q1\nb,a\n2,1\n"} {
		expectCSV(t, CSVOptions{Columns: []string{"a", "b"}}, input, "{'b':'2','a':'1'}")
	}
	for _, input := range []string{"b,other\n2,1\n", "a,other\n1,2\n", "A,other\nx,y\n", "Title\na,other\nx,y\n"} {
		expectCSV(t, CSVOptions{Columns: []string{"a", "b"}}, input, "!only some of the names in csv.columns")
	}
	expectCSV(t, CSVOptions{Columns: []string{"a", "b"}}, "a,x\na,y\n", "{'a':'a','b':'x'}", "{'a':'a','b':'y'}")
	expectCSV(t, CSVOptions{Columns: []string{"a", "b"}}, "x,y\n1,2\n", "{'a':'x','b':'y'}", "{'a':'1','b':'2'}")
	expectCSV(t, CSVOptions{Columns: []string{"a"}}, "x\n", "{'a':'x'}")
	expectCSV(t, CSVOptions{Delimiter: ';'}, "name\nB, Al\n", "{'name':'B, Al'}")
	expectCSV(t, CSVOptions{Delimiter: ','}, "Title\n\nid\n1\n", "{'id':'1'}")
	expectCSV(t, CSVOptions{Delimiter: '§'}, "a§b\n\"1\"§2\n", "{'a':'1','b':'2'}")
}

func TestCSVColumnsDoNotRenameAMaskedColumn(t *testing.T) {
	mode := Mode{Kind: KindCSV, CSV: CSVOptions{Columns: []string{"a", "b"}}, Masked: func(name string) bool { return strings.EqualFold(name, "email") }}
	for input, want := range map[string]int{
		"Who,Email\nAl,al@example.com\n":            0,
		"Who;Email\nAl;none\n":                      0,
		"Staff,\n,\nWho,Email\nAl,none\n":           0,
		"Staff,May\nWho,Email\nAl,al@example.com\n": 0,
		"Email,1\nal@example.com,x\n":               0,
		"1,email\n2,phone\n":                        2,
		"Al,phone\nBo,email\n":                      2,
	} {
		records := 0
		err := new(Splitter).Each(mode, strings.NewReader(input), nil, func(p *Piece) error {
			if p.Err == nil {
				records++
			}
			return p.Err
		})
		if records != want || want == 0 && !strings.Contains(fmt.Sprint(err), "a masked name in column") {
			t.Errorf("%q: got %d records, %v", input, records, err)
		}
	}
}

func TestCSVExtension(t *testing.T) {
	for name, want := range map[string]string{"a.CSV": "csv", "a.tsv.GZ": "tsv", "a.csv.metadata": "", "a.csv/b": "", "a.csv.1": "csv", "a.tab": "tab", "a.psv.2.gz": "psv"} {
		if got := csvExtension(name); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCSVOptionsMakeAutoReadCSV(t *testing.T) {
	for input, want := range map[string]string{"a;b\n1;2\n": `{"a":"1","b":"2"}`, `{"c":3}`: `{"c":3}`} {
		var got string
		err := new(Splitter).Each(Mode{Kind: KindAuto, CSV: CSVOptions{Delimiter: ';'}}, strings.NewReader(input), nil, func(p *Piece) error {
			got += string(p.Data)
			return p.Err
		})
		if err != nil || got != want {
			t.Errorf("%q: got %s, %v", input, got, err)
		}
	}
}

func TestSplitTSVPointsToCSV(t *testing.T) {
	if _, err := ParseMode("TSV"); err == nil || !strings.Contains(err.Error(), "csv covers") {
		t.Errorf("got %v", err)
	}
}

func TestCSVLimits(t *testing.T) {
	const first, last = "{'a':'1','b':'2'}", "{'a':'3','b':'4'}"
	long := strings.Repeat("x", maxPiece/2)
	record := "{'a':'5','b':'" + long + "'}"
	expectCSV(t, CSVOptions{}, "a,b\n1,2\n5,"+long+long+long+"\n3,4\n", first, "!line 3 is longer", last)
	expectCSV(t, CSVOptions{}, "a,b\n1,\"2\n5,"+long+"\n5,"+long+"\n3,4\n", "!line 2 has a quote", record, record, last)
	expectCSV(t, CSVOptions{}, "a,b\n1,2\n"+strings.Repeat(",x", maxColumns)+"\n3,4\n", first, "!16,384", last)
	expectCSV(t, CSVOptions{}, long, "!1 MiB")
}

func TestCSVStopsRescanningUnclosedQuotes(t *testing.T) {
	line := strings.Repeat("x", 4<<10) + `","y` + "\n" // each closes one quote and opens another
	got, err := readCSV(t, CSVOptions{Delimiter: ','}, strings.NewReader("a,b\n1,2\n"+strings.Repeat(line, 2000)))
	if err != nil || len(got) > 100 || !strings.Contains(got[len(got)-1], "the rest was not read") {
		t.Errorf("got %d pieces, %v", len(got), err)
	}
}

func TestCSVGivesNoRowThatAFailureCutShort(t *testing.T) {
	broken := errors.New("broken")
	got, err := readCSV(t, CSVOptions{}, io.MultiReader(strings.NewReader("a,b\n"+strings.Repeat("1,2\n", csvSample)+"3,4"), iotest.ErrReader(broken)))
	if !errors.Is(err, broken) || len(got) != csvSample {
		t.Errorf("got %d pieces, %v", len(got), err)
	}
}

func FuzzCSV(f *testing.F) {
	for _, input := range csvForms {
		f.Add(input)
	}
	for _, e := range csvExamples {
		f.Add(e[0])
	}
	f.Fuzz(func(t *testing.T, input string) {
		// The padding takes the input past the sample, which is always read in full.
		padding := strings.Repeat("1,"+strings.Repeat("x", csvSample/4)+"\n", 4)
		for _, start := range []string{"", "a,b\n" + padding, strings.NewReplacer(",", "\t", "\n", "\r").Replace("a,b\n" + padding)} {
			got, err := readCSV(t, CSVOptions{}, strings.NewReader(start+input))
			cut, _ := readCSV(t, CSVOptions{}, io.MultiReader(strings.NewReader(start), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(input)))))
			if err != nil || !slices.Equal(got, cut) {
				t.Fatalf("got %.80q, %v; but byte by byte %.80q", got, err, cut)
			}
		}
		if !utf8.ValidString(input) || strings.ContainsAny(input, "\r\x00") {
			return
		}
		var text bytes.Buffer
		_ = csv.NewWriter(&text).WriteAll([][]string{{"a", "b"}, {"1", input}})
		var record map[string]string
		err := new(Splitter).Each(Mode{Kind: KindCSV}, &text, nil, func(p *Piece) error { return errors.Join(p.Err, json.Unmarshal(p.Data, &record)) })
		if err != nil || len(record) != 2 || record["b"] != input {
			t.Fatalf("what encoding/csv wrote was read as %q, %v", record, err)
		}
	})
}

func BenchmarkSplitCSV(b *testing.B) {
	for _, c := range []struct {
		name, header, row string
		kind              Kind
	}{
		{"plain", "id,name,email,city,note\n", "%d,Alice,alice@example.com,New York,ring twice\n", KindCSV},
		{"quoted", "id,name,email,city,note\n", `"%d","Alice","alice@example.com","New York","ring ""twice"""` + "\n", KindCSV},
		{"json", "", `{"id":"%d","name":"Alice","email":"alice@example.com","city":"New York","note":"ring twice"}` + "\n", KindJSON},
	} {
		const rows = 50_000
		input := []byte(c.header)
		for i := range rows {
			input = fmt.Appendf(input, c.row, i)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			var s Splitter
			for b.Loop() {
				if err := s.Each(Mode{Kind: c.kind}, bytes.NewReader(input), nil, func(p *Piece) error { return p.Err }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
