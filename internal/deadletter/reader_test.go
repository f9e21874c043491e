package deadletter

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/tests/buckettest"
)

func fileName(pipeline, second string) string {
	return "dlq-v2-" + pipeline + "-s3-2025-12-29T15-04-" + second + "Z-0b9d6c1e-52a7-4f3b-9c10-7e2d4a8f6b31.json"
}

func TestWhatAURLFinds(t *testing.T) {
	first, second, third := "dlq/2025/b/"+fileName("z", "05"), "dlq/2025/a/"+fileName("z", "05.120"), "dlq/2025/a/"+fileName("a", "06")
	server, folder := buckettest.Start(t), filepath.ToSlash(t.TempDir())
	for _, key := range []string{first, second, third, "dlq/notes.json", third + "~", "dlq/.dlq-A.tmp", "dlq-eu/" + fileName("a", "07")} {
		server.Put(key, "[]")
		if err := (object.Disk{}).Put(t.Context(), folder+"/"+key, "", []byte("[]")); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string][]string{
		"dlq":            {first, second, third},
		"dlq/%{yyyy}/":   {first, second, third},
		"dlq/%{yyyy}/a":  {second, third},
		second:           {second},
		"dlq/notes.json": {"dlq/notes.json"},
	} {
		for _, root := range []string{"s3://bucket/", "file:" + folder + "/"} {
			r := must(NewReader(server.Account, config.DLQ{URL: root + path}))
			var got []string
			for _, file := range must(r.Files(t.Context())) {
				if err := r.Read(t.Context(), file, func(*Content) {}); err != nil {
					t.Error(err)
				}
				got = append(got, strings.TrimPrefix(file.URL, root))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s finds %q, want %q", root+path, got, want)
			}
		}
	}
}

func TestAPlaceThatHoldsOnlyOtherFiles(t *testing.T) {
	server, folder := buckettest.Start(t), filepath.ToSlash(t.TempDir())
	for _, key := range []string{"archive/2026/a.jsonl.gz", "notes/letters.txt", "emptied/.dlq-A.tmp"} {
		server.Put(key, "\x1f\x8b")
		if err := (object.Disk{}).Put(t.Context(), folder+"/"+key, "", []byte("\x1f\x8b")); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{"archive": "a sink's archive", "archive/2026/a.jsonl.gz": "a sink's archive", "notes": "letters.txt", "emptied": "<nil>"} {
		for _, root := range []string{"s3://bucket/", "file:" + folder + "/"} {
			r := must(NewReader(server.Account, config.DLQ{URL: root + path}))
			files, err := r.Files(t.Context())
			if len(files) > 0 {
				err = r.Read(t.Context(), files[0], func(*Content) {})
			}
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s gives %v, want %q", root+path, err, want)
			}
		}
	}
}

func TestTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, url := range []string{"file:.", "file:./a/../b/", "file:%{yyyy}"} {
		write(t, must(NewWriter(connect.Account{}, config.DLQ{URL: url}, "p")), conflict)
		for url, want := range map[string]int{url: 1, "file:./": i + 1} {
			if files := must(must(NewReader(connect.Account{}, config.DLQ{URL: url})).Files(t.Context())); len(files) != want {
				t.Errorf("%s finds %v, want %d", url, files, want)
			}
		}
	}
}

func TestListingPages(t *testing.T) {
	server := buckettest.Start(t)
	for i := range 1001 {
		server.Put(fileName(fmt.Sprint(i), "05"), "[]")
	}
	files := must(must(NewReader(server.Account, config.DLQ{URL: "s3://bucket"})).Files(t.Context()))
	if len(files) != 1001 || len(server.Requests()) != 2 {
		t.Errorf("%d files in %d pages", len(files), len(server.Requests()))
	}
}

func TestAMissingFolderIsNotAnEmptyOne(t *testing.T) {
	if _, err := must(NewReader(connect.Account{}, config.DLQ{URL: "file:missing"})).Files(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
