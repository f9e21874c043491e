package destinations

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

func TestDedupeRefusesNothingThatWorksWithoutIt(t *testing.T) {
	archive := config.Sink{URL: "s3://lake/a"}
	archive.StorageClass = "GLACIER"
	for name, sinks := range map[string][]config.Sink{
		"a shared folder":       {{URL: "file:lake", Dedupe: new(true)}, {URL: "file:./lake/"}},
		"a shared prefix":       {{URL: "s3://lake/a"}, {URL: "s3://lake/a/"}},
		"an archive":            {archive},
		"off in any other sink": {{URL: "-", Dedupe: new(false)}},
	} {
		if problems := Check(config.File{Sinks: sinks}); len(problems) > 0 {
			t.Errorf("%s gives %v", name, problems)
		}
	}
	if archive.Dedupes() {
		t.Error("an archive has dedupe")
	}
}

func TestDedupeRefusesAnArchiveStorageClass(t *testing.T) {
	c := config.Sink{URL: "s3://lake/a", Dedupe: new(true)}
	c.StorageClass = "DEEP_ARCHIVE"
	if problems := Check(config.File{Sink: c}); !strings.Contains(fmt.Sprint(problems), "lifecycle rule") {
		t.Errorf("got %v", problems)
	}
}

func TestPacingIsRefusedOnlyWhereItCannotWork(t *testing.T) {
	for _, c := range []struct {
		sink config.Sink
		want string
	}{
		{config.Sink{URL: "-", Rate: 0.5, Concurrency: 1}, ""},
		{config.Sink{URL: "https://example.com/", Concurrency: 64, Body: config.BodyObject}, ""},
		{config.Sink{URL: "file:lake", Concurrency: 2}, "at most 1 for the file sink"},
		{config.Sink{URL: "s3://lake/a", Concurrency: 9}, "at most 8 for the s3 sink"},
		{config.Sink{URL: "file:lake", Body: config.BodyArray}, "does not apply to the file sink"},
		{config.Sink{URL: "https://example.com/", Body: config.BodyObject, Format: config.FormatRaw}, "cannot be raw"},
	} {
		if problems := Check(config.File{Sink: c.sink}); (len(problems) == 0) != (c.want == "") || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("want %q, got %v", c.want, problems)
		}
	}
}

func TestDeletesNeedAnOrderWhereTheLatestChangeWins(t *testing.T) {
	const table, index = "postgres://localhost/shop?table=orders", "opensearch+https://localhost/orders"
	for _, c := range []struct {
		sink    spec.Secret
		binding spec.Binding
		refused bool
	}{
		{table, spec.Binding{QueueURL: "changes"}, true},
		{index, spec.Binding{QueuePrefix: "changes-"}, true},
		{table, spec.Binding{QueueURL: "changes.fifo"}, false},
		{table, spec.Binding{QueueURL: "changes", Version: ".seq"}, false},
		{index, spec.Binding{QueueURL: "changes", Time: ".at"}, false},
		{"file:lake", spec.Binding{QueueURL: "changes"}, false},
	} {
		c.binding.Key, c.binding.DeleteWhen = ".id", ".gone"
		problems := Check(config.File{Sink: config.Sink{URL: c.sink}, Bindings: []spec.Binding{c.binding}})
		if (len(problems) > 0) != c.refused || strings.Contains(fmt.Sprint(problems), "set version or time") != c.refused {
			t.Errorf("%+v: %v", c.binding, problems)
		}
	}
}

func TestAConstantKeyIsRefusedWhereDocumentsReplaceEachOther(t *testing.T) {
	for _, c := range []struct {
		sink       spec.Secret
		deleteWhen string
		refused    bool
	}{
		{"postgres://localhost/shop?table=orders", "", true},
		{"opensearch+https://localhost/orders", "", true},
		{"kafka://localhost:9092/orders", ".gone", true},
		{"kafka://localhost:9092/orders", "", false},
		{"file:lake", "", false},
	} {
		problems := Check(config.File{Sink: config.Sink{URL: c.sink}, Bindings: []spec.Binding{{QueueURL: "orders", Key: `"id"`, DeleteWhen: c.deleteWhen}}})
		if (len(problems) > 0) != c.refused || strings.Contains(fmt.Sprint(problems), "is a constant") != c.refused {
			t.Errorf("%+v: %v", c, problems)
		}
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	for want, sink := range map[string]config.Sink{
		"would bypass key, time: ": {URL: "sqs:other"},
		"send it in headers":       {URL: "https://example.com/", Token: "t"},
		"did you mean table=NAME?": {URL: "postgres://localhost/shop?tabel=orders"},
	} {
		problems := Check(config.File{Sink: sink, Bindings: []spec.Binding{{QueueURL: "a", Time: ".at", Filter: ".a"}, {QueueURL: "b", Key: ".id", Time: ".at"}}})
		if !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("want %q, got %v", want, problems)
		}
	}
}
