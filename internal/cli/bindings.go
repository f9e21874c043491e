package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/format"
	"source-sqs/internal/jq"
	"source-sqs/internal/schema"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// bindingFlags set the options of every binding. They replace no stage that the file has.
type bindingFlags struct {
	routingKeys, unwrap, payloadBuckets, decode []string
	prefixes                                    []string
	onMismatch                                  string
	mask                                        maskFlag
	split, filter, transform, key, time         onceFlag
	objects, encoding, recordStart              onceFlag
	version, deleteWhen                         onceFlag
	csvDelimiter                                string
	csvColumns                                  []string

	readsMessages bool // the command would run a binding's stages
	readsFile     bool // it runs them on a file, which stands for an object
}

// withReading adds the flags of the stages that turn a message into masked documents.
func (f *settingFlags) withReading() *settingFlags {
	b, flags := &f.bindings, f.cmd.Flags()
	b.readsMessages = true
	flags.StringSliceVar(&b.unwrap, "unwrap", nil, "remove these `WRAPPERS`: sns (an envelope), s3 (an Extended Client's pointer),\ns3-event (a notification of new objects), or several, as in sns,s3-event")
	flags.StringSliceVar(&b.payloadBuckets, "payload-bucket", nil, "a `BUCKET` that --unwrap s3, s3-event or --objects may read; repeatable")
	flags.StringSliceVar(&b.decode, "decode", nil, "remove these `ENCODINGS` in order: base64, gzip, zstd, zlib, bzip2, snappy or zip, as in base64,gzip")
	flags.Var(&b.objects, "objects", "read the S3 objects that this jq `EXPRESSION` gives for a message, each as {bucket, key}")
	flags.Var(&b.encoding, "encoding", "the `CHARSET` of the text, such as windows-1252 (default: UTF-8)")
	flags.Var(&b.split, "split", "make a document of each record in this `FORMAT`, or of each element at a path such as .Records:\n"+
		strings.Trim(fmt.Sprint(format.Kinds()), "[]"))
	flags.Var(&b.recordStart, "record-start", "make a document of each run of lines that begins with a match of this `REGEXP`")
	flags.StringVar(&b.csvDelimiter, "csv-delimiter", "", "the `CHARACTER` between CSV fields, or tab (default: the header's)")
	flags.StringSliceVar(&b.csvColumns, "csv-columns", nil, "the `NAMES` of the fields of CSV that has no header, as in id,name")
	flags.Var(&b.mask, "mask", "hide a field at any depth, as `NAME=drop` or NAME=hash, which needs maskKey in the --config file; repeatable")
	return f
}

// withStages adds the flags of all the stages.
func (f *settingFlags) withStages() *settingFlags {
	b, flags := &f.bindings, f.cmd.Flags()
	flags.StringArrayVar(&b.routingKeys, "routing-key", nil, "take only messages whose routingKey matches this `PATTERN`, or that have none; repeatable")
	flags.StringVar(&b.onMismatch, "on-mismatch", "", "the `ACTION` for other messages: leave them in the queue (the default), or delete them uncaptured")
	flags.Var(&b.filter, "filter", "keep only the documents for which this jq `EXPRESSION` is true")
	flags.Var(&b.transform, "transform", "store the object that this jq `EXPRESSION` gives in place of each document")
	flags.Var(&b.key, "key", "identify each document by what this jq `EXPRESSION` gives")
	flags.Var(&b.time, "time", "store the time that this jq `EXPRESSION` gives as _meta.time")
	flags.Var(&b.version, "version", "order the changes to a key by the number that this jq `EXPRESSION` gives")
	flags.Var(&b.deleteWhen, "delete-when", "delete a document's key if this jq `EXPRESSION` is true")
	return f.withReading()
}

// withBindings adds the flags of a command that captures queues, or checks that it could.
func (f *settingFlags) withBindings() *settingFlags {
	f.cmd.Flags().StringArrayVar(&f.bindings.prefixes, "queue-prefix", nil, "take every queue whose name begins with this `PREFIX`, including later ones; repeatable")
	return f.withStages()
}

// override applies the flags to each binding.
func (f *bindingFlags) override(bindings []spec.Binding, maskKey spec.Secret) (err error) {
	if err := f.mask.checkKey(maskKey); err != nil {
		return err
	}
	onMismatch := spec.OnMismatch(strings.ToLower(f.onMismatch))
	if onMismatch != "" && onMismatch != spec.MismatchLeave && onMismatch != spec.MismatchDelete {
		return usagef("--on-mismatch must be leave or delete")
	}
	wrappers, err := parseChoices("--unwrap", f.unwrap, spec.WrapperSNS, spec.WrapperS3, spec.WrapperS3Event)
	if err != nil {
		return err
	}
	encodings, err := parseChoices("--decode", f.decode, spec.EncodingBase64, spec.EncodingGzip, spec.EncodingZstd,
		spec.EncodingZlib, spec.EncodingBzip2, spec.EncodingSnappy, spec.EncodingZip)
	if err != nil {
		return err
	}

	flagOf := map[string]string{
		"routingKeys": "--routing-key", "payloadBuckets": "--payload-bucket", "recordStart": "--record-start", "deleteWhen": "--delete-when",
		schema.Nested("csv", "delimiter"): "--csv-delimiter", schema.Nested("csv", "columns"): "--csv-columns",
	}
	report := func(field, text string) { err = usagef("%s %s", cmp.Or(flagOf[field], "--"+field), text) }
	if len(bindings) == 0 { // the flags are checked all the same
		bindings = make([]spec.Binding, 1)
	}
	for i := range bindings {
		b, configured := &bindings[i], bindings[i]
		b.OnMismatch = cmp.Or(onMismatch, b.OnMismatch)
		b.RoutingKeys = firstGiven(f.routingKeys, b.RoutingKeys)
		b.Unwrap = firstGiven(wrappers, b.Unwrap)
		b.PayloadBuckets = firstGiven(f.payloadBuckets, b.PayloadBuckets)
		b.Decode = firstGiven(encodings, b.Decode)
		b.Split = cmp.Or(string(f.split), b.Split)
		b.Objects = cmp.Or(string(f.objects), b.Objects)
		b.Encoding = cmp.Or(string(f.encoding), b.Encoding)
		b.RecordStart = cmp.Or(string(f.recordStart), b.RecordStart)
		b.CSV = spec.CSV{Delimiter: cmp.Or(f.csvDelimiter, b.CSV.Delimiter), Columns: firstGiven(f.csvColumns, b.CSV.Columns)}
		b.Filter = cmp.Or(string(f.filter), b.Filter)
		b.Transform = cmp.Or(string(f.transform), b.Transform)
		b.Key = cmp.Or(string(f.key), b.Key)
		b.Time = cmp.Or(string(f.time), b.Time)
		b.Version = cmp.Or(string(f.version), b.Version)
		b.DeleteWhen = cmp.Or(string(f.deleteWhen), b.DeleteWhen)
		mask, conflict := f.mask.addTo(b.Mask)
		if err := cmp.Or(conflict, checkStagesKept(configured, *b)); err != nil {
			return err
		}
		b.Mask = mask
		if f.readsFile {
			b.RoutingKeys, b.Unwrap, b.Objects, b.PayloadBuckets = nil, nil, "", nil
			b.Split = cmp.Or(b.Split, string(format.KindAuto))
		}
		stage.Check(*b, report)
	}
	return err
}

// parseChoices reads the values of a flag, in any letter case.
func parseChoices[T ~string](flag string, values []string, choices ...T) (chosen []T, err error) {
	for _, value := range values {
		choice := T(strings.ToLower(strings.TrimSpace(value)))
		if !slices.Contains(choices, choice) {
			return nil, usagef("%s takes any of %v, with commas between them, and not %q", flag, choices, value)
		}
		chosen = append(chosen, choice)
	}
	return chosen, nil
}

// A onceFlag refuses a second value and an empty one, such as an unset shell variable gives.
// Either would silently skip a stage, which may be the one that masks a field.
type onceFlag string

func (f *onceFlag) String() string { return string(*f) }
func (*onceFlag) Type() string     { return "string" }

func (f *onceFlag) Set(value string) error {
	switch {
	case *f != "":
		return errors.New("it may be given only once: join filters with and, and transforms with |")
	case strings.TrimSpace(value) == "":
		return errors.New("it is empty: give it a value, or leave it out")
	}
	*f = onceFlag(value)
	return nil
}

// checkJQ accepts a flag that was not given, or that is a valid jq expression.
func (f *onceFlag) checkJQ(name string) error {
	if err := jq.Check(name, string(*f)); *f != "" && err != nil {
		return usagef("%s %w", name, err)
	}
	return nil
}

func firstGiven[T any](flag, configured []T) []T {
	if len(flag) > 0 {
		return flag
	}
	return configured
}
