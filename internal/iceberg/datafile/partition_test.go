package datafile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
)

// throughManifest returns a file as it is read from a manifest.
func (f *fixture) throughManifest(file iceberg.DataFile) iceberg.DataFile {
	f.Helper()
	var content bytes.Buffer
	snapshot := int64(1)
	entry := iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &snapshot, &snapshot, &snapshot, file)
	manifest, err := iceberg.WriteManifest("m.avro", &content, 2, f.Spec, f.Schema, snapshot, []iceberg.ManifestEntry{entry})
	f.must(err)
	entries, err := iceberg.ReadManifest(manifest, &content, true)
	f.must(err)
	return entries[0].DataFile()
}

// The buckets are those of the hashes in the specification's appendix B.
func TestPartitionValues(t *testing.T) {
	for _, c := range []struct{ typ, transform, value, want string }{
		{"timestamptz", "day", `"1969-12-31T23:59:59.999999Z"`, "-1"},
		{"timestamptz", "day", `"1969-12-31T00:00:00Z"`, "-1"},
		{"timestamptz", "day", `"2027-01-02T23:00:00-02:00"`, "20821"},
		{"timestamptz", "day", `null`, "<nil>"},
		{"timestamp", "hour", `"1969-12-31T23:00:00Z"`, "-1"},
		{"timestamp", "month", `"1969-12-31T23:59:59.5Z"`, "-1"},
		{"date", "year", `"1968-01-01"`, "-2"},
		{"date", "day", `"1970-01-03"`, "2"},
		{"timestamptz", "identity", `"1970-01-01T00:00:01Z"`, "1000000"},
		{"time", "identity", `"00:00:01"`, "1000000"},
		{"boolean", "identity", `false`, "false"},
		{"float", "identity", `1.5`, "1.5"},
		{"string", "identity", `"../a"`, "../a"},
		{"uuid", "identity", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
		{"string", "void", `"a"`, "<nil>"},
		{"string", "truncate[2]", `"éèa"`, "éè"},
		{"int", "truncate[10]", `-1`, "-10"},
		{"decimal(9,2)", "truncate[50]", `-10.65`, "-11.00"},
		{"int", "bucket[1000]", `34`, "379"},
		{"decimal(9,2)", "bucket[1000]", `14.20`, "59"},
		{"string", "bucket[1000]", `"iceberg"`, "89"},
		{"uuid", "bucket[1000]", `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, "340"},
	} {
		f := newFixture(t, column(10, "s", structOf(column(11, "v", c.typ))))
		f.partitionBy(11, c.transform)
		written := f.write(`{"s":{"v":` + c.value + `}}`)
		read := f.throughManifest(written)
		for _, file := range []iceberg.DataFile{written, read, f.throughManifest(f.rewrite(nil, read))} {
			if got := fmt.Sprint(file.Partition()[1000]); got != c.want {
				t.Errorf("%s of %s is %s, want %s", c.transform, c.value, got, c.want)
			}
		}
	}
}

func TestTruncationNeverWraps(t *testing.T) {
	for typ, value := range map[string]string{"int": "-2147483648", "long": "-9223372036854775808", "decimal(3,2)": "-9.99"} {
		f := newFixture(t, column(10, "v", typ))
		f.partitionBy(10, "truncate[10]")
		if _, err := f.try(`{"v":` + value + `}`); err == nil || !strings.Contains(err.Error(), errTruncated.Error()) {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestEachPartitionHasOneFile(t *testing.T) {
	for _, c := range []struct {
		typ, transform string
		values         []string
	}{
		{"string", "identity", []string{`""`, `null`, `"secret"`}},
		{"timestamptz", "day", []string{`"1969-12-31T23:59:59Z"`, `"1970-01-01T00:00:01Z"`, `null`}},
		{"date", "month", []string{`"1970-01-31"`, `"1970-02-01"`, `"1969-12-31"`}},
	} {
		f := newFixture(t, column(10, "v", c.typ), column(11, "n", "int"))
		f.partitionBy(10, c.transform)
		var documents []string
		for n := range 6 {
			documents = append(documents, fmt.Sprintf(`{"v":%s,"n":%d}`, c.values[n%3], n))
		}
		written, err := f.try(documents...)
		if err != nil || len(written) != 3 {
			t.Fatalf("wrote %d files: %v", len(written), err)
		}
		for i, file := range written {
			alone := f.write(documents[i], documents[i+3])
			if !slices.Equal(file.Rows, []int{i, i + 3}) || !slices.Equal(f.rows(file), f.rows(alone)) || file.FileSizeBytes() != alone.FileSizeBytes() {
				t.Errorf("the rows %v are %q", file.Rows, f.rows(file))
			}
			if strings.Contains(file.FilePath(), "secret") {
				t.Errorf("%s has a partition value", file.FilePath())
			}
		}
	}
}
