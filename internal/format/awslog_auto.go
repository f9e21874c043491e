package format

import (
	"bytes"
	"path"
	"regexp"
	"strings"
)

// accessLogName matches neither ELBAccessLogTestFile nor the connection and health check logs, whose names have a prefix.
var accessLogName = regexp.MustCompile(`^\d{12}_elasticloadbalancing_[a-z0-9-]+_(app\.|net\.)?`)

// logOfContent returns the empty kind unless the content is that of one of AWS's logs.
func (s *scanner) logOfContent() (_ Kind, why string) {
	lines := s.firstLogLines()
	switch {
	case len(lines) == 0:
		return "", ""
	case isCloudFrontHeader(lines):
		return KindCloudFront, "it starts with CloudFront's #Fields header"
	case isSurelyFlowHeader(lines[0]):
		return KindVPCFlow, "its first line names the fields of a flow log"
	}
	for _, log := range []struct {
		kind  Kind
		marks []string // each line has one
		name  string
	}{
		{KindALB, []string{" app/"}, "an application load balancer's log"},
		{KindNLB, []string{" net/"}, "a network load balancer's log"},
		{KindELB, []string{` "`}, "a classic load balancer's log"},
		{KindS3Access, []string{" REST.", " WEBSITE.", " BATCH.", " S3.", " SOAP."}, "an S3 access log"},
		{KindVPCFlow, []string{" eni-"}, "a default flow log"},
	} {
		fits := func(line []byte) bool {
			if !containsAny(line, log.marks...) {
				return false
			}
			isRecord, err := newLogReader(log.kind).read(line)
			return isRecord && err == nil
		}
		if fits(lines[0]) || len(lines) == 3 && fits(lines[1]) && fits(lines[2]) {
			return log.kind, "its lines have the fields of " + log.name
		}
	}
	return "", ""
}

// firstLogLines returns up to three lines that are not blank. The last may be cut short.
func (s *scanner) firstLogLines() (lines [][]byte) {
	sample := s.peek(sampleSize)
	if bytes.IndexByte(sample, s.newline) < 0 {
		sample = s.peek(lookahead)
	}
	for line := range bytes.SplitSeq(bytes.TrimPrefix(sample, []byte(byteOrderMark)), []byte{s.newline}) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if lines = append(lines, line); len(lines) == 3 {
				break
			}
		}
	}
	return lines
}

// isCloudFrontHeader tells CloudFront from web servers that use the same directives, but neither its fields nor tabs.
func isCloudFrontHeader(lines [][]byte) bool {
	if bytes.HasPrefix(lines[0], []byte("#Version:")) {
		lines = lines[1:]
	}
	return len(lines) > 0 && bytes.HasPrefix(lines[0], []byte(fieldsDirective)) &&
		(containsAny(lines[0], "x-edge-") || containsAny(lines[0], "cs-", "cs(", "sc-", "c-ip") && (len(lines) == 1 || containsAny(lines[1], "\t")))
}

// logOfKey returns the empty kind unless AWS gives such a key to a log.
func logOfKey(key string) (_ Kind, why string) {
	name := path.Base(key)
	if !strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".log") {
		return "", ""
	}
	if strings.Contains(key, "AWSLogs/") && strings.Contains(key, "vpcflowlogs/") || strings.Contains(name, "_vpcflowlogs_") {
		return KindVPCFlow, "its key is that of a flow log"
	}
	match := accessLogName.FindStringSubmatch(name)
	if match == nil {
		return "", ""
	}
	return map[string]Kind{"app.": KindALB, "net.": KindNLB, "": KindELB}[match[1]], "its key is that of a load balancer's access log"
}
