package bucket_test

import (
	"context"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"

	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/storage/store/bucket"
	dfio "github.com/gleed/gleed/io"
)

const changeInterval = 30 * time.Millisecond

func init() {
	bucket.Register("paced", bucket.Driver{
		Open: func(ctx context.Context, url string) (*blob.Bucket, error) {
			return blob.OpenBucket(ctx, strings.Replace(url, "paced", "spy", 1))
		},
		Version:        func(*blob.Reader) string { return "" },
		ChangeInterval: changeInterval,
	})
}

func TestAnObjectIsNotChangedTooSoon(t *testing.T) {
	for _, failsToCopy := range []bool{false, true} {
		d := newDataset(t)
		d.Root = strings.Replace(d.Root, "spy", "paced", 1)
		var changed sync.Map
		d.change = func(kind changeKind, key string, apply func() error) error {
			if last, ok := changed.Swap(key, time.Now()); ok && time.Since(last.(time.Time)) < changeInterval {
				t.Errorf("%s is changed too soon", key)
			}
			if failsToCopy && kind == copying {
				return refusal(http.StatusForbidden)
			}
			return apply()
		}
		if err := d.overwrite(t.Context(), quietSession(t), 1); (err != nil) != failsToCopy {
			t.Errorf("got %v", err)
		}
	}
}

// hierarchy gives a bucket real folders, which an upload makes, and which stay until they are deleted.
type hierarchy struct {
	driver.Bucket
	mutex   sync.Mutex
	folders map[string]bool
}

func (h *hierarchy) names() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Sorted(maps.Keys(h.folders))
}

func (h *hierarchy) makeFoldersOf(key string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for folder := path.Dir(key); folder != "."; folder = path.Dir(folder) {
		h.folders[folder] = true
	}
}

func (h *hierarchy) NewTypedWriter(ctx context.Context, key, contentType string, o *driver.WriterOptions) (driver.Writer, error) {
	h.makeFoldersOf(key)
	return h.Bucket.NewTypedWriter(ctx, key, contentType, o)
}

func (h *hierarchy) Copy(ctx context.Context, to, from string, o *driver.CopyOptions) error {
	h.makeFoldersOf(to)
	return h.Bucket.Copy(ctx, to, from, o)
}

func (h *hierarchy) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	if slices.Contains(h.names(), key) {
		return &driver.Attributes{ContentType: bucket.FolderType}, nil
	}
	return h.Bucket.Attributes(ctx, key)
}

func (h *hierarchy) ListPaged(ctx context.Context, o *driver.ListOptions) (*driver.ListPage, error) {
	page, err := h.Bucket.ListPaged(ctx, o)
	for _, folder := range h.names() {
		if err == nil && strings.HasPrefix(folder, o.Prefix) {
			page.Objects = append(page.Objects, &driver.ListObject{Key: folder, IsDir: true})
		}
	}
	return page, err
}

func (h *hierarchy) Delete(ctx context.Context, key string, o *driver.DeleteOptions) error {
	folders := h.names()
	if !slices.Contains(folders, key) {
		return h.Bucket.Delete(ctx, key, o)
	}
	if slices.ContainsFunc(folders, func(folder string) bool { return path.Dir(folder) == key }) {
		return refusal(http.StatusConflict)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.folders, key)
	return nil
}

func TestRealFoldersAreNotFiles(t *testing.T) {
	for _, mode := range []dfio.SaveMode{dfio.ErrorIfExists, dfio.Ignore} {
		b, spy := newBucket(t, inMemory)
		h := &hierarchy{Bucket: spy.Bucket, folders: map[string]bool{"d": true, "d/k=9": true}}
		spy.Bucket = h
		s := frametest.Session(t)
		write := func(id int64, mode dfio.SaveMode) {
			df := s.Range(id, id+1).SelectExpr("id", "id AS k")
			check(t, df.Write(t.Context(), dfio.CSV(b.URL("d"), dfio.Mode(mode), dfio.PartitionBy("k"))))
		}
		write(1, mode)
		frametest.Want(t, s.Read(dfio.CSV(b.URL("d"))).Select("id"), "1")
		write(2, dfio.Overwrite)
		frametest.Want(t, s.Read(dfio.CSV(b.URL("d"))).Select("id"), "2")
		if folders := h.names(); !slices.Equal(folders, []string{"d", "d/k=2", "d/k=9"}) {
			t.Errorf("the folders are %q", folders)
		}
	}
}
