package destinations

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/policy"
	"source-sqs/spec"
)

const (
	inCatalog  = "iceberg+https://catalog.example.com/api?table=shop.orders"
	inGlue     = "iceberg+https://glue.eu-west-1.amazonaws.com/iceberg?warehouse=123456789012&table=shop.orders"
	inS3Tables = "iceberg+https://s3tables.eu-west-1.amazonaws.com/iceberg?warehouse=arn:aws:s3tables:eu-west-1:123456789012:bucket/lake&table=shop.orders"
)

func mustResolve(t *testing.T, c config.Sink) Target {
	t.Helper()
	target, err := Resolve(c)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestIcebergMistakesNameTheirFix(t *testing.T) {
	sink := func(url, options string) string { return fmt.Sprintf(`{"sink":{"url":%q%s}}`, url, options) }
	for file, want := range map[string]string{
		sink("iceberg+file:lake", `,"upkeep":false,"partition_by":[]`):                        "",
		sink("ICEBERG+S3://lake/orders/", `,"region":"eu-west-1"`):                            "",
		sink(inCatalog, `,"token":"hunter2","endpoint":"http://127.0.0.1:1"`):                 "",
		sink(inGlue+"&location=s3://lake/orders", ""):                                         "",
		sink("file:lake", `,"infer_columns":false`):                                           "",
		sink("iceberg://lake/orders", ""):                                                     "write iceberg+file:DIR",
		sink("iceberg:lake", ""):                                                              "write iceberg+file:DIR",
		sink("s3+iceberg://lake/orders", ""):                                                  "write iceberg+file:DIR",
		sink("iceberg+s3://lake/%{yyyy}", ""):                                                 "partition_by",
		sink("iceberg+s3://lake/", ""):                                                        "iceberg+s3://BUCKET/orders",
		sink("iceberg+s3://lake/a//b", ""):                                                    "has //",
		sink("iceberg+s3://lake/a?region=x", ""):                                              "configuration file",
		sink("iceberg+file://lake", ""):                                                       "iceberg+file:/DIR",
		sink("iceberg+https://host/api?warehouse=w", ""):                                      "in quotes",
		sink("iceberg+https://host/api?table=orders", ""):                                     "with its namespace",
		sink("iceberg+https://me:hunter2@host?table=a.b", ""):                                 "password",
		sink(inCatalog+"&hunter2", ""):                                                        "unknown parameter",
		sink(inCatalog+"&table=a.b", ""):                                                      "table twice",
		sink(inCatalog+"&location=gs://lake/a", ""):                                           "must be s3://",
		sink(inCatalog+"&location=file:/lake", ""):                                            "on this machine",
		sink("iceberg+https://s3tables.eu-west-1.amazonaws.com?table=a.b", ""):                "ARN",
		sink("iceberg+file:lake", `,"region":"eu-west-1"`):                                    "in a folder",
		sink("iceberg+s3://lake/a", `,"token":"hunter2"`):                                     "REST catalog",
		sink("iceberg+s3://lake/a", `,"storage_class":"GLACIER"`):                             "unreadable",
		sink("iceberg+s3://lake/a", `,"gzip":true`):                                           "does not apply",
		sink("s3://lake/a", `,"upkeep":true`):                                                 "does not apply",
		sink("opensearch+https://host/a", `,"sigv4":"glue"`):                                  "es or aoss",
		sink(inCatalog, `,"sigv4":"es"`):                                                      "s3tables or glue",
		sink(inGlue, `,"sigv4":"s3tables"`):                                                   "must be glue",
		sink(inGlue, `,"token":"hunter2"`):                                                    "both sign in",
		sink(inCatalog, `,"oauth2":{"client_id":"a"}`):                                        "client_secret",
		sink(inCatalog, `,"oauth2":{"token_url":"ftp://hunter2/"}`):                           "https://",
		`{"sinks":[{"url":"iceberg+file:lake"},{"url":"iceberg+file:./lake/"}]}`:              "place of its own",
		`{"sinks":[{"url":"s3://lake/a/data/%{yyyy}"},{"url":"iceberg+s3://lake/a"}]}`:        "place of its own",
		`{"sinks":[{"url":"` + inCatalog + `"},{"url":"` + inCatalog + `"}]}`:                 "place of its own",
		`{"sinks":[{"url":"` + inCatalog + `"},{"url":"` + inCatalog + `2"}]}`:                "",
		`{"sinks":[{"url":"s3://lake/ab"},{"url":"iceberg+s3://lake/a"}]}`:                    "",
		`{"sink":{"url":"iceberg+s3://lake/a"},"dlq":{"url":"s3://lake/a/rejected/%{yyyy}"}}`: "dead letters",
	} {
		var parsed config.File
		if err := json.Unmarshal([]byte(file), &parsed); err != nil {
			t.Fatal(err)
		}
		problems := Check(parsed)
		if got := fmt.Sprint(problems); (len(problems) == 0) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %q", file, got, want)
		}
	}
}

func TestOnlyS3TablesDoesItsOwnUpkeep(t *testing.T) {
	for url, want := range map[spec.Secret]bool{
		inS3Tables: true, inGlue: false, inCatalog: false, "iceberg+s3://lake/a": false,
		"iceberg+https://glue.eu-west-1.amazonaws.com/iceberg?warehouse=123456789012:s3tablescatalog/lake&table=a.b": true,
	} {
		if got := mustResolve(t, config.Sink{URL: url}).CatalogDoesUpkeep(); got != want {
			t.Errorf("%s: got %t", url, got)
		}
	}
}

func TestIcebergPolicies(t *testing.T) {
	for url, wanted := range map[spec.Secret][]string{
		"iceberg+s3://lake/orders": {`["s3:PutObject"],"Resource":["arn:aws:s3:::lake/orders/*"]`, `"s3:DeleteObject"],"Resource":["arn:aws:s3:::lake/orders/*"]`, "s3:ListBucket"},
		inS3Tables:                 {"s3tables:PutTableData", `bucket/lake/table/*"`, `"s3tables:tableName":"orders"`},
		inGlue + "&location=s3://lake/orders": {
			"glue:UpdateTable", `:123456789012:catalog"`, `database/shop"`, `arn:aws:glue:eu-west-1:123456789012:table/shop/orders"`, "lake/orders/*",
		},
		inCatalog: {"location=s3://BUCKET/PREFIX"},
	} {
		set, err := policy.ForReading(config.File{})
		if err == nil {
			err = mustResolve(t, config.Sink{URL: url}).Allow(set)
		}
		got, _ := json.Marshal(set)
		for _, want := range wanted {
			if err != nil || !strings.Contains(string(got), want) {
				t.Errorf("%s: got %s, %v, want %s", url, got, err, want)
			}
		}
	}
}

func FuzzIcebergURL(f *testing.F) {
	for _, url := range []string{inCatalog, inGlue + "&location=s3://a/b", inS3Tables, "iceberg+file:a", "iceberg+s3://a/b"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		target, err := Resolve(config.Sink{URL: spec.Secret(url)})
		if err != nil || !target.IsTable() {
			return
		}
		if !target.Contains(target) || target.usesCatalog() && target.catalogTable().name == "" {
			t.Errorf("%q names no table", url)
		}
	})
}
