package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"source-sqs/document"
)

const (
	oldALBLine = `h2 2026-05-04T08:00:01.250000Z app/web/1f 203.0.113.9:50112 10.1.0.4:8080 0.001 0.020 0.000 200 200 81 912 ` +
		`"GET https://example.org:443/cart?id=7 HTTP/2.0" "Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0" TLS_AES_128_GCM_SHA256 TLSv1.3 ` +
		`arn:aws:elasticloadbalancing:eu-west-1:000011112222:targetgroup/web/9c`
	albLine = oldALBLine + ` "Root=1-6a-0b" "example.org" "session-reused" 0 2026-05-04T08:00:01.229000Z "forward" "-" "-" "10.1.0.4:8080" "200" "-" "-" TID_9`
	elbLine = `2026-05-04T08:00:01.250000Z web 203.0.113.9:50112 - -1 -1 -1 - - 81 912 "- - - " "-" - -`
	nlbLine = `tls 2.0 2026-05-04T08:00:01 net/web/1f 7e 2001:db8::9:50112 10.1.0.4:443 12 4 81 912 - arn:cert - ECDHE-RSA-AES128-SHA tlsv12 - ` +
		`example.org h2 h2 "h2","http/1.1" 2026-05-04T08:00:00`
	s3Line      = `0a1b photos [04/May/2026:08:00:01 +0000] 203.0.113.9 - 4F REST.GET.OBJECT a.png "GET /a.png HTTP/1.1" 200 - 912 912 9 8 "-" "my "odd" agent" -`
	flowLine    = `2 000011112222 eni-0a 10.1.0.4 10.1.0.5 50112 443 6 3 912 1777881601 1777881660 ACCEPT OK`
	edgeHeader  = "#Version: 1.0\n#Fields: date time x-edge-location sc-status cs(User-Agent) time-taken DistributionId\n"
	edgeLine    = "2026-05-04\t08:00:01\tAMS1\t000\ta b\t0.002\t-"
	balancerDir = "AWSLogs/000011112222/elasticloadbalancing/eu-west-1/2026/05/04/"
	albName     = "000011112222_elasticloadbalancing_eu-west-1_app.web.1f_20260504T0805Z_10.1.0.1_x.log.gz"
)

// readLog describes each piece as its data and its time, or as ! and its cause.
func readLog(t *testing.T, kind Kind, key, content string) (chosen Kind, pieces []string) {
	t.Helper()
	err := new(Splitter).split(Mode{Kind: kind}, Input{Name: key, Stream: strings.NewReader(content)}, Choice{}, func(p *Piece) error {
		if chosen = p.Choice.Kind; p.Err != nil {
			pieces = append(pieces, "!"+p.Err.Error())
			return nil
		}
		if kind != KindAuto && (!json.Valid(p.Data) || !utf8.Valid(p.Data)) {
			t.Errorf("%q is not JSON in UTF-8", p.Data)
		}
		checkBuilt(t, p)
		pieces = append(pieces, fmt.Sprintf("%s@%s", p.Data, p.Time.UTC().Format(time.RFC3339Nano)))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return chosen, pieces
}

// checkBuilt checks that a piece which skips parsing gives the document that parsing would.
func checkBuilt(t testing.TB, p *Piece) {
	t.Helper()
	if meta := []byte(`{"part":0}`); p.Built {
		if built, parsed := document.AppendBuiltWithMeta(nil, p.Data, meta), new(document.Encoder).AppendWithMeta(nil, p.Data, meta); !bytes.Equal(built, parsed) {
			t.Errorf("the document is %.200s, but parsing gives %.200s", built, parsed)
		}
	}
}

func albWith(old, text string) string { return strings.Replace(albLine, old, text, 1) }

var logExamples = []struct {
	kind    Kind
	content string
	want    []string // parts of the only piece
}{
	{KindALB, albLine, []string{`{"type":"h2",`, `"client_ip":"203.0.113.9","client_port":50112,`, `"elb_status_code":200,"target_status_code":"200"`, `"conn_trace_id":"TID_9"}@2026-05-04T08:00:01.25Z`}},
	{KindALB, oldALBLine, []string{`"trace_id":null`, `"conn_trace_id":null}`}},
	{KindALB, albLine + ` "a b" - 3`, []string{`"extra":["a b",null,"3"]}`}},
	{KindALB, albWith("203.0.113.9", "[2001:db8::9]"), []string{`"client_ip":"2001:db8::9","client_port":50112`}},
	{KindALB, albWith("Firefox/140.0", `\"a\" \x22b\x22 \xff \\`), []string{`\"a\" \"b\" \\xff \\","ssl_cipher":"TLS_`}},
	{KindALB, albWith("Firefox/140.0", `a\" `), []string{`a\" ","ssl_cipher":"TLS_`}},
	{KindALB, albWith("Firefox/140.0", `a\`), []string{`a\\","ssl_cipher":"TLS_`}},
	{KindALB, albWith("id=7", "a b"), []string{`cart?a b","request_proto":"HTTP/2.0"`}},
	{KindELB, elbLine, []string{`"backend_ip":null,"backend_port":null,"request_processing_time":-1`, `"request_verb":null,"url":null,"protocol":null`}},
	{KindNLB, nlbLine, []string{`"client_ip":"2001:db8::9"`, `_list":"\"h2\",\"http/1.1\""`, `@2026-05-04T08:00:01Z`}},
	{KindS3Access, s3Line, []string{`"bytessent":912`, `"useragent":"my \"odd\" agent","versionid":null`, `@2026-05-04T08:00:01Z`}},
	{KindVPCFlow, flowLine, []string{`"account_id":"000011112222"`, `"log_status":"OK"}@2026-05-04T08:00:01Z`}},
	{KindVPCFlow, "end srcaddr start bytes new-field\r\n9 - 1777881601 4 07\r\nend srcaddr start bytes new-field", []string{`{"end":9,"srcaddr":null,"start":1777881601,"bytes":4,"new_field":"07"}@2026-05-04T08:00:01Z`}},
	{KindCloudFront, edgeHeader + edgeLine, []string{`"sc_status":0,"cs_user_agent":"a b","time_taken":0.002,"distribution_id":null}@2026-05-04T08:00:01Z`}},
}

func TestLogsAreRecognisedAndTyped(t *testing.T) {
	for _, c := range logExamples {
		kind, pieces := readLog(t, KindAuto, "a", c.content)
		if kind != c.kind || len(pieces) != 1 {
			t.Errorf("%s was read as %s: %q", c.content, kind, pieces)
			continue
		}
		for _, want := range c.want {
			if !strings.Contains(pieces[0], want) {
				t.Errorf("want %s in %s", want, pieces[0])
			}
		}
	}
}

func TestABadLogLineIsRejectedAlone(t *testing.T) {
	for _, c := range []struct {
		kind              Kind
		good, bad, reason string
	}{
		{KindALB, albLine, albWith(" 81 ", " secret "), "field 11 is not a number"},
		{KindALB, albLine, albWith(" 81 ", " "+strings.Repeat("9", 309)+" "), "field 11 is not a number"},
		{KindALB, albLine, albWith(":50112", "secret"), "field 4 is not an address"},
		{KindALB, albLine, albWith("2026", "secret"), "field 2 is not a time"},
		{KindALB, albLine, albLine + ` "secret`, "quote that is not closed"},
		{KindALB, albLine, albLine + strings.Repeat(" secret", maxLogLine/7), "1 MiB"},
		{KindELB, elbLine, elbLine[:31], "2 of the 12 fields"},
		{KindS3Access, s3Line, "a b [secret", "bracket"},
		{KindVPCFlow, flowLine, flowLine + " secret", "default fields"},
		{KindVPCFlow, "srcport bytes\n1 2", "secret start", "field 1 is not a number"},
		{KindCloudFront, edgeHeader + edgeLine, "#Fields: secret Secret", "field 2 of the header"},
	} {
		_, pieces := readLog(t, c.kind, "", c.good+"\n"+c.bad+"\n"+c.good)
		place := fmt.Sprintf("!line %d ", strings.Count(c.good, "\n")+2)
		if len(pieces) != 3 || pieces[0] != pieces[2] || pieces[0][0] != '{' ||
			!strings.HasPrefix(pieces[1], place) || !strings.Contains(pieces[1], c.reason) || strings.Contains(pieces[1], "secret") {
			t.Errorf("want %s%s in %q", place, c.reason, pieces)
		}
	}
}

func TestOnlyLogsAreTakenForLogs(t *testing.T) {
	for _, c := range []struct {
		key, content string
		want         Kind
	}{
		{balancerDir + albName, "damaged", KindALB},
		{balancerDir + strings.Replace(albName, "app.", "net.", 1), "damaged", KindNLB},
		{balancerDir + albName, elbLine, KindELB},
		{"a", "damaged\n" + albLine + "\n" + albLine, KindALB},
		{"a", albWith("id=7", strings.Repeat("a", 2*sampleSize)), KindALB},
		{"AWSLogs/000011112222/vpcflowlogs/a.log.gz", "start action\n1 ACCEPT", KindVPCFlow},
		{"AWSLogs/000011112222/ELBAccessLogTestFile", "Enable AccessLog for ELB: app/web/1f at 2026-05-04T08:00:01.250Z", KindLines},
		{balancerDir + "conn_log." + albName, `2026-05-04T08:00:01.250000Z 203.0.113.9 50112 443 TLSv1.2 AES128-SHA 0.004 "-" - - Success TID_9`, KindLines},
		{balancerDir + "health_check_log_" + albName, "http 2026-05-04T08:00:01.250000Z 0.01 10.1.0.4:80 web PASS 200 - app/web/1f", KindLines},
		{"a.log", "start end action\n1 2 run", KindLines},
		{"a.log", "the srcaddr and dstaddr are wrong", KindLines},
		{"a.log", "It logged:\n" + albLine + "\nand stopped.", KindLines},
		{"a.log", `203.0.113.9 - - [04/May/2026:08:00:01 +0000] "GET / HTTP/1.1" 200 912 "-" "curl"`, KindLines},
		{"a.log", "#Version: 1.0\n#Fields: time cs-method\n08:00:01 GET", KindLines},
	} {
		if kind, _ := readLog(t, KindAuto, c.key, c.content); kind != c.want {
			t.Errorf("%s with %.80q was read as %s, want %s", c.key, c.content, kind, c.want)
		}
	}
}

func TestALogLineCostsNoAllocation(t *testing.T) {
	for kind, content := range map[Kind]string{
		KindALB: albLine, KindELB: elbLine, KindS3Access: strings.ReplaceAll(s3Line, `"odd"`, ""),
		KindVPCFlow: defaultFlowHeader + "\n" + flowLine, KindCloudFront: edgeHeader + edgeLine,
	} {
		r := newLogReader(kind)
		var line []byte
		read := func() {
			if _, err := r.read(line); err != nil {
				t.Fatal(err)
			}
		}
		for text := range strings.SplitSeq(content, "\n") {
			line = []byte(text)
			read()
		}
		if n := testing.AllocsPerRun(10, read); n > 0 {
			t.Errorf("a line of %s costs %v allocations", kind, n)
		}
	}
}

func FuzzAWSLog(f *testing.F) {
	for _, c := range logExamples {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, kind := range []Kind{KindAuto, KindALB, KindELB, KindNLB, KindS3Access, KindVPCFlow, KindCloudFront} {
			readLog(t, kind, "", content)
		}
	})
}

func BenchmarkLoadBalancerLog(b *testing.B) {
	const lines = 1000
	content := strings.Repeat(albLine+"\n", lines)
	var splitter Splitter
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		if err := splitter.Each(Mode{Kind: KindAuto}, strings.NewReader(content), nil, func(p *Piece) error { return p.Err }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*lines), "ns/line")
}
