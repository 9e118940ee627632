package bucket_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"
	"gocloud.dev/gcerrors"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	"github.com/gleed/gleed/internal/storage/store/bucket"
	dfio "github.com/gleed/gleed/io"
)

var check = buckettest.Check

func TestMain(m *testing.M) {
	blob.DefaultURLMux().RegisterBucket("spy", opener{})
	bucket.Register("spy", bucket.Driver{
		Version: func(r *blob.Reader) string { return r.ModTime().String() },
		Status: func(err error) int {
			status, _ := errors.AsType[refusal](err)
			return int(status)
		},
	})
	goleak.VerifyTestMain(m)
}

// spies has the buckets by name.
var spies sync.Map

type opener struct{}

func (opener) OpenBucketURL(_ context.Context, u *url.URL) (*blob.Bucket, error) {
	if found, ok := spies.Load(u.Host); ok {
		return blob.NewBucket(found.(*spy)), nil
	}
	return nil, fmt.Errorf("open bucket %v: there is none", u)
}

// spy counts a bucket's reads, and lets a test fail its changes.
type spy struct {
	driver.Bucket
	requests, bytes atomic.Int64
	// losesObjects makes every other listing fail, as when an object is deleted during it.
	losesObjects bool
	listings     atomic.Int64
	// change makes a change, or fails. It is nil for one that just makes it.
	change func(kind changeKind, key string, apply func() error) error
	// denies says whether an object may not be read.
	denies func(key string) bool
}

type changeKind int

const (
	copying changeKind = iota
	deleting
	writing
)

// refusal is a store's answer, by its HTTP status.
type refusal int

func (r refusal) Error() string {
	return fmt.Sprintf(`put "https://user:hunter2@host/key?sig=hunter2": status %d`, int(r))
}

// ErrorCode takes a 403 for a 404, as the driver for GCS does.
func (s *spy) ErrorCode(err error) gcerrors.ErrorCode {
	if errors.Is(err, refusal(http.StatusForbidden)) {
		return gcerrors.NotFound
	}
	return s.Bucket.ErrorCode(err)
}

func (s *spy) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	if s.denies != nil && s.denies(key) {
		return nil, refusal(http.StatusForbidden)
	}
	return s.Bucket.Attributes(ctx, key)
}

func (*spy) Close() error { return nil }

func (s *spy) NewRangeReader(ctx context.Context, key string, offset, length int64, o *driver.ReaderOptions) (driver.Reader, error) {
	if s.denies != nil && s.denies(key) {
		return nil, refusal(http.StatusForbidden)
	}
	s.requests.Add(1)
	s.bytes.Add(length)
	return s.Bucket.NewRangeReader(ctx, key, offset, length, o)
}

func (s *spy) try(kind changeKind, key string, apply func() error) error {
	if s.change == nil {
		return apply()
	}
	return s.change(kind, key, apply)
}

func (s *spy) Copy(ctx context.Context, to, from string, o *driver.CopyOptions) error {
	return s.try(copying, to, func() error { return s.Bucket.Copy(ctx, to, from, o) })
}

func (s *spy) Delete(ctx context.Context, key string, o *driver.DeleteOptions) error {
	return s.try(deleting, key, func() error { return s.Bucket.Delete(ctx, key, o) })
}

func (s *spy) NewTypedWriter(ctx context.Context, key, contentType string, o *driver.WriterOptions) (driver.Writer, error) {
	w, err := s.Bucket.NewTypedWriter(ctx, key, contentType, o)
	return spyWriter{w, s, key}, err
}

type spyWriter struct {
	driver.Writer
	spy *spy
	key string
}

func (w spyWriter) Close() error { return w.spy.try(writing, w.key, w.Writer.Close) }

func inMemory() (*blob.Bucket, error) { return memblob.OpenBucket(nil), nil }

func newBucket(t *testing.T, open func() (*blob.Bucket, error)) (buckettest.Bucket, *spy) {
	s, newBucket := new(spy), blob.NewBucket
	defer func() { blob.NewBucket = newBucket }()
	blob.NewBucket = func(d driver.Bucket) *blob.Bucket {
		s.Bucket = d
		return newBucket(d)
	}
	client, err := open()
	check(t, err)
	name := fmt.Sprintf("b%p", s)
	spies.Store(name, s)
	t.Cleanup(func() { spies.Delete(name) })
	return buckettest.Bucket{Root: "spy://" + name, Query: "?token=hunter2", Client: client}, s
}

func TestInMemory(t *testing.T) {
	b, _ := newBucket(t, inMemory)
	b.Run(t)
}

func TestInFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("TestInMemory has the same cases")
	}
	b, _ := newBucket(t, func() (*blob.Bucket, error) {
		return fileblob.OpenBucket(t.TempDir(), &fileblob.Options{Metadata: fileblob.MetadataDontWrite})
	})
	b.Run(t)
}

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	const rows = 500_000
	b, spy := newBucket(t, inMemory)
	s := frametest.Session(t)
	df := s.Range(0, rows).SelectExpr("xxhash64(id) AS a", "xxhash64(id, 1) AS b", "xxhash64(id, 2) AS c", "xxhash64(id, 3) AS d")
	want := buckettest.Rows(t, df.SelectExpr("max(b)", "max(c)"))
	for _, c := range []struct {
		key         string
		describe    func(string, ...dfio.Option) dfio.Dataset
		share       float64 // of the object
		maxRequests int64
	}{
		{"x.parquet", dfio.Parquet, 0.51, 3}, {"x.arrow", dfio.Arrow, 0.51, 20}, {"x.arrows", dfio.Arrow, 1.01, 9},
		{"x.csv", dfio.CSV, 1, 20}, {"x.csv.zst", dfio.CSV, 1, 10}, {"x.avro", dfio.Avro, 1.1, 15},
	} {
		check(t, df.Write(t.Context(), c.describe(b.URL(c.key), dfio.SingleFile())))
		attributes, err := b.Client.Attributes(t.Context(), c.key)
		check(t, err)
		spy.requests.Store(0)
		spy.bytes.Store(0)
		if got := buckettest.Rows(t, s.Read(c.describe(b.URL(c.key))).SelectExpr("max(b)", "max(c)")); got != want {
			t.Errorf("%s gives %s, want %s", c.key, got, want)
		}
		if spy.requests.Load() > c.maxRequests || float64(spy.bytes.Load()) > c.share*float64(attributes.Size) {
			t.Errorf("%s took %d requests for %d of its %d bytes", c.key, spy.requests.Load(), spy.bytes.Load(), attributes.Size)
		}
	}
	// The chunks of a row group are now too large to hold, and go through the disk.
	check(t, errors.Join(s.Conf().Set(conf.MemoryLimit, "16MB"), s.Conf().Set(conf.Threads, 2)))
	if got := buckettest.Rows(t, s.Read(dfio.Parquet(b.URL("x.parquet"))).SelectExpr("max(b)", "max(c)")); got != want {
		t.Errorf("with little memory, got %s, want %s", got, want)
	}
}

func TestObjectsAndFoldersReplaceEachOther(t *testing.T) {
	b, _ := newBucket(t, inMemory)
	s := frametest.Session(t)
	b.Put(t, "d", "")
	b.Put(t, "d/k=1/", "")
	b.Put(t, "d/k=1/a.csv", "id\n7\n")
	for i, c := range []struct {
		option dfio.Option
		keys   int
	}{{dfio.SingleFile(), 2}, {nil, 3}} {
		if got := buckettest.Rows(t, s.Read(dfio.CSV(b.URL("d")))); i == 0 && got != "[7 1]" {
			t.Errorf("a folder with marks gives %s", got)
		}
		check(t, s.Range(int64(i), int64(i+1)).Write(t.Context(), dfio.CSV(b.URL("d"), dfio.Mode(dfio.Overwrite), c.option)))
		if got := buckettest.Rows(t, s.Read(dfio.CSV(b.URL("d")))); got != fmt.Sprint([]int{i}) || len(b.Keys(t, "")) != c.keys {
			t.Errorf("got %s from %q", got, b.Keys(t, ""))
		}
	}
	b.Put(t, "e/k=1", "id\n1\n")
	b.Put(t, "e/k=1/a.csv", "id\n2\n")
	_ = frametest.WantError(t, s.Read(dfio.CSV(b.URL("e"))), "both an object and a folder")
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	b, _ := newBucket(t, inMemory)
	s := frametest.Session(t)
	b.Put(t, "a.csv", "n\n1\n")
	plan, err := s.Read(dfio.CSV(b.URL("a.csv"))).Explain(t.Context(), dataframe.Extended)
	if check(t, err); strings.Contains(plan, "hunter2") || !strings.Contains(plan, b.Root+"/a.csv") {
		t.Errorf("the plan is\n%s", plan)
	}
	for _, path := range []string{
		b.URL("a.csv"), b.URL("a.csv/"), "spy://missing/a?token=hunter2", "spy://user:hunter2@missing/a", "spy://user:a/b@hunter2@missing/a",
		"spy://bad host/a?token=hunter2", "ftp://user:hunter2@host/a", "s3://b/a?token=hunter2", "spy://?token=hunter2",
	} {
		_, readErr := s.Read(dfio.Parquet(path)).Count(t.Context())
		for _, err := range []error{readErr, s.Range(0, 1).Write(t.Context(), dfio.Parquet(path))} {
			if err == nil || strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
				t.Errorf("%s gives %v", path, err)
			}
		}
	}
}

func (s *spy) ListPaged(ctx context.Context, o *driver.ListOptions) (*driver.ListPage, error) {
	if s.losesObjects && s.listings.Add(1)%2 == 1 {
		return nil, &fs.PathError{Op: "lstat", Path: o.Prefix + "_SUCCESS", Err: fs.ErrNotExist}
	}
	return s.Bucket.ListPaged(ctx, o)
}

func TestAppendOutlastsAnObjectThatVanishesFromItsListing(t *testing.T) {
	b, spy := newBucket(t, inMemory)
	spy.losesObjects = true
	s := frametest.Session(t)
	for i := range int64(2) {
		check(t, s.Range(i, i+1).Write(t.Context(), dfio.Arrow(b.URL("log"), dfio.Mode(dfio.Append))))
	}
	frametest.Want(t, s.Read(dfio.Arrow(b.URL("log"))).OrderBy("id"), "0; 1")
}
