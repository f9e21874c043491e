package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/tests/buckettest"
)

const inBucket = "s3://" + buckettest.Name + "/table"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func section(content string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
}

func over(bucket *object.Bucket) *storage.Storage {
	return storage.New(storage.Options{Bucket: func(context.Context, string) (*object.Bucket, error) { return bucket, nil }})
}

func inEachStore(t *testing.T, test func(t *testing.T, files *storage.Storage, table string)) {
	t.Run("folder", func(t *testing.T) {
		test(t, storage.New(storage.Options{Local: true}), "file://"+t.TempDir()+"/é a%20b")
	})
	t.Run("bucket", func(t *testing.T) { test(t, over(buckettest.Start(t).Behind(nil)), inBucket+"/é a%20b") })
}

func list(t *testing.T, files *storage.Storage, folder, prefix string) (locations []string) {
	t.Helper()
	for file, err := range files.ListPrefix(t.Context(), folder, prefix) {
		must(t, err)
		locations = append(locations, file.Key)
	}
	return locations
}

func TestFilesAreStoredListedAndRemoved(t *testing.T) {
	inEachStore(t, func(t *testing.T, files *storage.Storage, table string) {
		ctx := t.Context()
		if got := list(t, files, table, ""); got != nil {
			t.Errorf("a missing folder has %q", got)
		}
		for _, name := range []string{"/data/x/a", "/v1", "2/elsewhere"} {
			must(t, files.Put(ctx, table+name, section("content")))
		}
		if got := list(t, files, table, ""); !slices.Equal(got, []string{table + "/data/x/a", table + "/v1"}) {
			t.Errorf("listed %q", got)
		}
		if got := list(t, files, table+"/", "v"); !slices.Equal(got, []string{table + "/v1"}) {
			t.Errorf("listed %q by prefix", got)
		}
		for n, want := range map[int64]string{3: "con", 100: "content"} {
			if got, err := files.ReadStart(ctx, table+"/v1", n); string(got) != want || err != nil {
				t.Errorf("the first %d bytes are %q, %v", n, got, err)
			}
		}
		must(t, files.Put(ctx, table+"/v1", section("")))
		if got, err := files.ReadStart(ctx, table+"/v1", 1); len(got) != 0 || err != nil {
			t.Errorf("an empty file begins with %q, %v", got, err)
		}
		must(t, files.Remove(ctx, table+"/v1"))
		must(t, files.Remove(ctx, table+"/v1"))
		if _, err := files.ReadAll(ctx, table+"/v1"); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "v1") {
			t.Errorf("reading a removed file: %v", err)
		}
	})
}

func TestOneOfManyCreatesSucceeds(t *testing.T) {
	inEachStore(t, func(t *testing.T, files *storage.Storage, table string) {
		results := make([]error, 8)
		var writers sync.WaitGroup
		for i := range results {
			writers.Go(func() { results[i] = files.Create(t.Context(), table+"/v1", []byte{byte(i)}) })
		}
		writers.Wait()
		stored, err := files.ReadAll(t.Context(), table+"/v1")
		must(t, err)
		for i, err := range results {
			if won := i == int(stored[0]); won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
				t.Errorf("writer %d got %v, and %d won", i, err, stored[0])
			}
		}
		if got := list(t, files, table, ""); len(got) != 1 {
			t.Errorf("left %q", got)
		}
	})
}

func TestCreateRecognisesItsOwnWriteAfterAConflictAndALostAnswer(t *testing.T) {
	server := buckettest.Start(t)
	var puts atomic.Int32
	files := over(server.Behind(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || puts.Add(1) > 1 {
			return false
		}
		server.Put("table/v1", "ours") // as by an earlier attempt
		w.WriteHeader(http.StatusConflict)
		_, _ = fmt.Fprint(w, "<Error><Code>ConditionalRequestConflict</Code></Error>")
		return true
	}))
	must(t, files.Create(t.Context(), inBucket+"/v1", []byte("ours")))
}

func TestOpenReadsAnyRange(t *testing.T) {
	content := make([]byte, 6<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	inEachStore(t, func(t *testing.T, files *storage.Storage, table string) {
		must(t, files.Put(t.Context(), table+"/f", section(string(content))))
		file, err := files.Open(t.Context(), table+"/f", int64(len(content)))
		must(t, err)
		random := rand.New(rand.NewPCG(1, 2))
		for range 30 {
			offset, got := random.IntN(len(content)), make([]byte, random.IntN(2<<20))
			want := content[offset:min(offset+len(got), len(content))]
			n, err := file.ReadAt(got, int64(offset))
			if !bytes.Equal(got[:n], want) || (err != nil) != (len(want) < len(got)) {
				t.Fatalf("%d bytes at %d: read %d, %v", len(got), offset, n, err)
			}
		}
		must(t, file.Close())
	})
}

func TestOpenMakesARequestForEachMebibyte(t *testing.T) {
	for size, want := range map[int]int{1000: 1, 3 << 20: 3} {
		server := buckettest.Start(t)
		server.Put("table/f", strings.Repeat("x", size))
		file, err := over(server.Behind(nil)).Open(t.Context(), inBucket+"/f", int64(size))
		must(t, err)
		content, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
		if len(content) != size || err != nil || len(server.Requests()) != want {
			t.Errorf("read %d of %d bytes in %d requests: %v", len(content), size, len(server.Requests()), err)
		}
	}
}

func TestAFolderHasOrdinaryFilesAndItsLinksAreNotListed(t *testing.T) {
	folder, files := t.TempDir(), storage.New(storage.Options{Local: true})
	must(t, os.WriteFile(folder+"/a", nil, object.SharedFile))
	must(t, files.Put(t.Context(), folder+"/b", section("")))
	must(t, files.Create(t.Context(), folder+"/c", nil))
	must(t, os.Symlink(t.TempDir(), folder+"/link"))
	var modes []fs.FileMode
	for _, location := range list(t, files, folder, "") {
		info, err := os.Stat(strings.TrimPrefix(location, "file://"))
		must(t, err)
		modes = append(modes, info.Mode())
	}
	if len(modes) != 3 || len(slices.Compact(modes)) != 1 {
		t.Errorf("the files' modes are %v", modes)
	}
}

func TestOtherLocationsAreRefused(t *testing.T) {
	server := buckettest.Start(t)
	for _, location := range []string{"file://" + t.TempDir() + "/a", "gs://bucket/a", "data/a", "file://host/a", "s3://bucket/../a", "s3://bucket"} {
		if _, err := over(server.Behind(nil)).ReadAll(t.Context(), location); !storage.IsPermanent(err) {
			t.Errorf("%s: %v", location, err)
		}
	}
	if _, err := storage.New(storage.Options{Local: true}).ReadAll(t.Context(), inBucket); !storage.IsPermanent(err) || len(server.Requests()) > 0 {
		t.Errorf("%v, after %d requests", err, len(server.Requests()))
	}
}

func TestCanonical(t *testing.T) {
	for want, spellings := range map[string][]string{
		"file:///a/b%20#": {"/a/b%20#", "file:/a/b%20#", "file:///a//b%20#/", "FILE:/a/c/../b%20#"},
		"s3://b/k//é":     {"s3://b/k//é", "s3a://b/k//é", "s3n://b/k//é"},
		"file://host/a":   {"file://host/a"},
	} {
		for _, spelling := range spellings {
			if got := storage.Canonical(spelling); got != want {
				t.Errorf("%s is %s", spelling, got)
			}
		}
	}
}

func TestLocationOf(t *testing.T) {
	here, err := filepath.Abs(".")
	must(t, err)
	for address, want := range map[object.Address]string{
		{Path: "lake/é 100%/"}:       "file://" + here + "/lake/é 100%",
		{Path: "/a#b"}:               "/a#b",
		{Path: "/a\nb"}:              "",
		{Path: "/a\xff"}:             "",
		object.InBucket("b", ""):     "s3://b",
		object.InBucket("b", "a b/"): "s3://b/a b",
		object.InBucket("b", "a#b"):  "",
		object.InBucket("b", "/a"):   "",
		object.InBucket("b", "a/.."): "",
	} {
		if got, err := storage.LocationOf(address); got != want || storage.IsPermanent(err) != (want == "") {
			t.Errorf("%+v: %q, %v", address, got, err)
		}
	}
}

func TestAMissingBucketIsNotAMissingFile(t *testing.T) {
	server := buckettest.Start(t)
	server.Refuse(http.MethodGet, http.StatusNotFound, "NoSuchBucket")
	_, err := over(server.Behind(nil)).ReadAll(t.Context(), inBucket+"/f")
	if errors.Is(err, fs.ErrNotExist) || !storage.IsPermanent(err) || !strings.HasSuffix(err.Error(), "create the table's bucket, or check its name") {
		t.Errorf("got %v", err)
	}
}
