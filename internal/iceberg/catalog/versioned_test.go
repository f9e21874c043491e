package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/tests/buckettest"
)

// A site is where a test's table is.
type site struct {
	*testing.T
	files    *storage.Storage
	location string
}

func inFolder(t *testing.T) site {
	return site{t, storage.New(storage.Options{Local: true}), t.TempDir() + "/é #1%"}
}

func inBucket(t *testing.T, bucket *object.Bucket) site {
	files := storage.New(storage.Options{Bucket: func(context.Context, string) (*object.Bucket, error) { return bucket, nil }})
	return site{t, files, "s3://" + buckettest.Name + "/t"}
}

func atEachSite(t *testing.T, test func(s site)) {
	t.Run("folder", func(t *testing.T) { test(inFolder(t)) })
	t.Run("bucket", func(t *testing.T) { test(inBucket(t, buckettest.Start(t).Behind(nil))) })
}

func (s site) open() *versioned { return NewVersioned(s.files, s.location).(*versioned) }

func (s site) create(commits int) (*versioned, *Metadata) {
	s.Helper()
	c := s.open()
	m, err := c.Create(s.Context(), definition())
	must(s.T, err)
	return c, s.commit(c, m, commits)
}

func (s site) commit(c Catalog, m *Metadata, commits int) *Metadata {
	s.Helper()
	for range commits {
		var err error
		m, err = c.Commit(s.Context(), m, appendTo(m, m.LastSequenceNumber+1))
		must(s.T, err)
	}
	return m
}

func (s site) load(c Catalog) *Metadata {
	s.Helper()
	m, err := c.Load(s.Context())
	must(s.T, err)
	return m
}

func (s site) put(name, content string) {
	s.Helper()
	must(s.T, s.files.Put(s.Context(), s.location+"/metadata/"+name, io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))))
}

func (s site) remove(names ...string) {
	s.Helper()
	for _, name := range names {
		must(s.T, s.files.Remove(s.Context(), s.location+"/metadata/"+name))
	}
}

func (s site) names() (names []string) {
	s.Helper()
	for file, err := range s.files.List(s.Context(), s.location) {
		must(s.T, err)
		names = append(names, s.open().nameOf(file.Key))
	}
	return names
}

func (s site) wantHint(want string) {
	s.Helper()
	if got, err := s.files.ReadAll(s.Context(), s.location+"/metadata/"+hintName); string(got) != want {
		s.Errorf("the hint is %q, want %q: %v", got, want, err)
	}
}

func (s site) wantRefusal(err error, want string) {
	s.Helper()
	if !storage.IsPermanent(err) || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want a permanent error with %q", err, want)
	}
}

// beforePut returns a site that calls during once, just before its first write of a file of that name.
func beforePut(t *testing.T, server *buckettest.Server, name string, during func()) site {
	var once sync.Once
	return inBucket(t, server.Behind(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, name) {
			once.Do(during)
		}
		return false
	}))
}

func TestReplicasThatStartTogetherKeepEveryCommit(t *testing.T) {
	const replicas, commits = 4, 8
	atEachSite(t, func(s site) {
		run := func(c Catalog, replica int) error {
			if err := c.Check(s.Context()); err != nil {
				return err
			}
			if _, err := c.Create(s.Context(), definition()); err != nil && !errors.Is(err, ErrConflict) {
				return err
			}
			for done := 0; done < commits; {
				m, err := c.Load(s.Context())
				if err == nil {
					_, err = c.Commit(s.Context(), m, appendTo(m, int64(replica*commits+done)))
				}
				if err == nil {
					done++
				} else if !errors.Is(err, ErrConflict) {
					return err
				}
			}
			return nil
		}
		var running sync.WaitGroup
		for replica := range replicas {
			running.Go(func() {
				if err := run(s.open(), replica); err != nil {
					s.Error(err)
				}
			})
		}
		running.Wait()
		if m := s.load(s.open()); len(m.Snapshots) != replicas*commits || len(s.names()) != replicas*commits+2 {
			s.Errorf("%d snapshots, in %q", len(m.Snapshots), s.names())
		}
		s.wantHint(fmt.Sprint(replicas*commits + 1))
	})
}

func TestOnlyAWriterRepairsTheHint(t *testing.T) {
	atEachSite(t, func(s site) {
		s.create(2)
		for _, wrong := range []string{"1", "9", "3\n", ""} {
			s.put(hintName, wrong)
			c := s.open()
			if m := s.load(c); m.version() != 3 {
				s.Errorf("loaded %s", m.File)
			}
			s.wantHint(wrong)
			must(s.T, c.Check(s.Context()))
			s.wantHint("3")
		}
	})
}

func TestASlowWriterDoesNotLeaveTheHintBehind(t *testing.T) {
	server := buckettest.Start(t)
	s := inBucket(t, server.Behind(nil))
	fast, m := s.create(0)
	s.commit(beforePut(t, server, hintName, func() { s.commit(fast, s.load(fast), 2) }).open(), m, 1)
	s.wantHint("4")
}

func TestACommitWhoseAnswerWasLostIsFoundAndHinted(t *testing.T) {
	server := buckettest.Start(t)
	s := inBucket(t, server.Behind(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, "v2.metadata.json") {
			return false
		}
		server.Handler.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
		return true
	}))
	c, m := s.create(0)
	if _, err := c.Commit(t.Context(), m, appendTo(m, 1)); err == nil || errors.Is(err, ErrConflict) || storage.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
	if s.load(c).Current == nil {
		t.Error("the commit was not found")
	}
	s.wantHint("2")
}

func TestLoadMakesFewRequests(t *testing.T) {
	server := buckettest.Start(t)
	var requests atomic.Int32
	behind := inBucket(t, server.Behind(func(http.ResponseWriter, *http.Request) bool { return requests.Add(1) < 0 }))
	c, m := behind.create(1)
	for _, step := range []struct{ commits, most int }{{0, 1}, {1, 4}, {60, 25}, {0, 1}} {
		s := inBucket(t, server.Behind(nil))
		m = s.commit(s.open(), m, step.commits)
		requests.Store(0)
		if got := behind.load(c); got.File != m.File || int(requests.Load()) > step.most {
			t.Errorf("%d behind: loaded %s in %d requests", step.commits, got.File, requests.Load())
		}
	}
}

func TestAStoreThatIgnoresTheConditionIsRefused(t *testing.T) {
	s := inBucket(t, buckettest.Start(t).Behind(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("If-None-Match")
		return false
	}))
	s.wantRefusal(s.open().Check(t.Context()), "ignores If-None-Match")
	if names := s.names(); names != nil {
		t.Errorf("left %q", names)
	}
}

func TestAStaleWriterDoesNotRecreateADeletedVersion(t *testing.T) {
	atEachSite(t, func(s site) {
		stale, base := s.create(0)
		idle := s.open()
		s.load(idle)
		s.commit(s.open(), base, 4)
		s.remove("v1.metadata.json", "v2.metadata.json")
		if _, err := stale.Commit(s.Context(), base, appendTo(base, 99)); !errors.Is(err, ErrConflict) || len(s.names()) != 4 {
			s.Errorf("got %v, and %q", err, s.names())
		}
		idle.now = func() time.Time { return time.Now().Round(0).Add(minVersionAge) }
		if a, b := s.load(stale).version(), s.load(idle).version(); a != 5 || b != 5 {
			s.Errorf("loaded versions %d and %d", a, b)
		}
	})
}

func TestAWriterPausedWhileItsVersionIsDeletedDoesNotSucceed(t *testing.T) {
	server := buckettest.Start(t)
	s := inBucket(t, server.Behind(nil))
	other, base := s.create(0)
	paused := beforePut(t, server, "v2.metadata.json", func() {
		s.commit(other, base, 4)
		s.remove("v1.metadata.json", "v2.metadata.json")
	}).open()
	if _, err := paused.Commit(t.Context(), base, appendTo(base, 99)); err == nil || storage.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
	if m := s.load(paused); m.version() != 5 {
		t.Errorf("loaded %s", m.File)
	}
	s.wantHint("5")
}

func TestAPausedCreatorDoesNotSucceed(t *testing.T) {
	server := buckettest.Start(t)
	s := inBucket(t, server.Behind(nil))
	paused := beforePut(t, server, "v1.metadata.json", func() {
		s.create(2)
		s.remove("v1.metadata.json")
	}).open()
	if _, err := paused.Create(t.Context(), definition()); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestATableThatIsDeletedOrReplacedIsNotWrittenTo(t *testing.T) {
	for _, newCommits := range []int{-1, 0, 1, 3} {
		atEachSite(t, func(s site) {
			c, m := s.create(1)
			s.remove(s.names()...)
			if newCommits >= 0 {
				s.create(newCommits)
			}
			before := len(s.names())
			_, err := c.Commit(s.Context(), m, appendTo(m, 99))
			s.wantRefusal(err, "deleted or replaced")
			_, err = c.Load(s.Context())
			s.wantRefusal(err, "deleted or replaced")
			if len(s.names()) != before {
				s.Errorf("wrote to %q", s.names())
			}
		})
	}
}

func TestALocationThatIsNotOursToWriteIsRefused(t *testing.T) {
	const catalogFile = "00001-0e3d5f0a-52a4-4a0c-9d3b-7a1f6f1c2b11.metadata.json"
	for _, c := range []struct{ name, content, want string }{
		{catalogFile, foreign, "iceberg+https://"},
		{hintName, catalogFile, "iceberg+https://"},
		{hintName, strings.TrimSuffix(catalogFile, ".metadata.json"), "iceberg+https://"},
		{hintName, "7", "lost its metadata"},
		{"v1.metadata.json", foreign, "copied or moved"},
	} {
		atEachSite(t, func(s site) {
			s.put(c.name, c.content)
			s.wantRefusal(s.open().Check(s.Context()), c.want)
			_, err := s.open().Create(s.Context(), definition())
			if s.wantRefusal(err, c.want); len(s.names()) != 1 {
				s.Errorf("wrote to %q", s.names())
			}
		})
	}
	s := inFolder(t)
	_, m := s.create(0)
	must(t, os.Chtimes(m.File, time.Time{}, time.Now().Add(-time.Minute)))
	s.put(catalogFile, foreign)
	s.wantRefusal(s.open().Check(t.Context()), "iceberg+https://")
}

func TestATableIsFoundThroughASymbolicLink(t *testing.T) {
	s := inFolder(t)
	s.create(0)
	link := t.TempDir() + "/link"
	must(t, os.Symlink(s.location, link))
	c := NewVersioned(s.files, link)
	s.commit(c, s.load(c), 1)
	s.wantHint("2")
}

func TestWritersCompeteForOneNameWhenCompressionIsTurnedOn(t *testing.T) {
	atEachSite(t, func(s site) {
		c, base := s.create(0)
		_, err := s.open().Commit(s.Context(), base, Update{Properties: map[string]string{compressionProperty: "gzip"}})
		must(s.T, err)
		if _, err := c.Commit(s.Context(), base, appendTo(base, 1)); !errors.Is(err, ErrConflict) {
			s.Fatalf("got %v", err)
		}
		s.commit(c, s.load(c), 1)
		if m := s.load(s.open()); !strings.HasSuffix(m.File, "/v3.gz.metadata.json") || !strings.HasPrefix(string(m.start), gzipMagic) {
			s.Errorf("loaded %s", m.File)
		}
	})
}

func TestOnlyOldVersionsBeyondTheLogAreRemovedAndOldestFirst(t *testing.T) {
	s := inFolder(t)
	c, m := s.create(4)
	m, err := c.Commit(t.Context(), m, Update{Properties: map[string]string{previousVersionsProperty: "2"}})
	must(t, err)
	c.now = func() time.Time { return time.Now().Add(24 * time.Hour) } // a wrong clock removes nothing early
	for _, step := range []struct {
		aged   []int
		oldest string
	}{{[]int{2, 4, 5}, "v1."}, {[]int{1}, "v3."}, {[]int{3}, "v4."}} {
		for _, version := range step.aged {
			must(t, os.Chtimes(c.versionFile(version, false), time.Time{}, time.Now().Add(-2*minVersionAge)))
		}
		must(t, c.RemoveOldMetadata(t.Context(), m))
		if names := s.names(); !strings.HasPrefix(names[0], step.oldest) {
			t.Errorf("after ageing %v: %q", step.aged, names)
		}
	}
}
