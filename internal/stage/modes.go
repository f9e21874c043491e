package stage

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"source-sqs/internal/format"
	"source-sqs/internal/schema"
	"source-sqs/spec"
)

// modeOf returns how a binding reads a body, and reports each mistake in the options that say so.
func modeOf(b spec.Binding, report func(field, text string)) format.Mode {
	mode, err := format.ParseMode(b.Split)
	splitIsValid := err == nil
	if !splitIsValid {
		report(Split, err.Error())
	}
	if b.Encoding != "" {
		if mode.Encoding, err = format.ParseEncoding(b.Encoding); err != nil {
			report("encoding", fmt.Sprintf("is %.40q, which is not a known character set: write a name such as windows-1252, shift_jis, gbk or utf-16le", b.Encoding))
		}
	}
	if b.RecordStart != "" {
		if mode.RecordStart, err = regexp.Compile(b.RecordStart); err != nil {
			report("recordStart", "is not a regular expression: "+err.Error())
		}
		if mode.Kind != "" && mode.Kind != format.KindAuto && mode.Kind != format.KindLines {
			report("recordStart", "applies only to lines: leave out split, or set it to lines")
		}
		mode.Kind = format.KindLines
	}
	if b.CSV.Delimiter != "" || len(b.CSV.Columns) > 0 {
		mode.CSV = csvOptions(b.CSV, report)
		if splitIsValid && mode.Kind != format.KindCSV && mode.Kind != format.KindAuto && (mode.Kind != "" || !b.ReadsObjects()) {
			field := schema.Nested("csv", "delimiter")
			if b.CSV.Delimiter == "" {
				field = schema.Nested("csv", "columns")
			}
			report(field, "has no effect unless CSV is read: set split to csv")
		}
	}
	return mode
}

func csvOptions(c spec.CSV, report func(field, text string)) format.CSVOptions {
	if strings.EqualFold(c.Delimiter, "tab") || c.Delimiter == `\t` {
		c.Delimiter = "\t"
	}
	options := format.CSVOptions{Columns: c.Columns}
	if c.Delimiter != "" {
		if options.Delimiter, _ = utf8.DecodeRuneInString(c.Delimiter); string(options.Delimiter) != c.Delimiter || strings.ContainsAny(c.Delimiter, "\"\r\n\x00\ufffd") {
			report(schema.Nested("csv", "delimiter"), "must be tab, or one character that is not a quote or a line break")
		}
	}
	seen := map[string]bool{}
	for _, name := range c.Columns {
		if name == "" || seen[name] {
			report(schema.Nested("csv", "columns"), "has a name that is empty, or is given twice")
		}
		seen[name] = true
	}
	return options
}
