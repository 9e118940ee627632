package cloud_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

var partName = regexp.MustCompile(`part-[^/]*$`)

// wantNames checks the names as Azure has them, with "part" for that of a part.
func (b testBucket) wantNames(t *testing.T, want ...string) {
	t.Helper()
	page, err := clientOf[*container.Client](b.Client).NewListBlobsFlatPager(nil).NextPage(t.Context())
	check(t, err)
	var names []string
	for _, item := range page.Segment.BlobItems {
		names = append(names, partName.ReplaceAllString(*item.Name, "part"))
	}
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("the blobs are %q, want %q", names, want)
	}
}

func (b testBucket) writeTimes(t *testing.T, key string, mode dfio.SaveMode, rows ...[]any) {
	t.Helper()
	df := frametest.Session(t).FromRows("id int, t string", rows)
	check(t, df.Write(t.Context(), dfio.CSV(b.URL(key), dfio.Mode(mode), dfio.PartitionBy("t"))))
}

func TestAzureKeysAreStoredAsTheyAre(t *testing.T) {
	t.Parallel()
	b := azure.newBucket(t)
	b.putAsIs(t, "d/t=10%3A00/old.csv", "id\n1\n")
	b.putAsIs(t, "d/t=11%3A00/old.csv", "id\n2\n")
	b.wantRows(t, "d", "[1 10:00][2 11:00]")
	b.writeTimes(t, "d", dfio.OverwritePartitions, []any{3, "10:00"})
	b.wantNames(t, "d/_SUCCESS", "d/t=10%3A00/part", "d/t=11%3A00/old.csv")
	b.writeTimes(t, "d", dfio.Overwrite, []any{4, "#1?"})
	b.wantNames(t, "d/_SUCCESS", "d/t=%231%3F/part")
	b.wantRows(t, "d", "[4 #1?]")
}

// Put goes through gocloud.dev's driver, which respells keys.
func TestRespelledAzureKeysAreUnderstood(t *testing.T) {
	t.Parallel()
	b := azure.newBucket(t)
	b.Put(t, "5%/_SUCCESS", "")
	b.Put(t, "5%/t=10%3A00/a.csv", "id\n1\n")
	b.Put(t, "5%/t=11%3A00/a.csv", "id\n2\n")
	b.Put(t, "5%/t=11%3A00/uncommitted.csv", "id\n9\n")
	b.Put(t, "5%/.gleed-staging-x/ignore.json", `["t=11%3A00/uncommitted.csv"]`)
	b.writeTimes(t, "5%", dfio.Append, []any{3, "10:00"})
	b.wantRows(t, "5%", "[1 10:00][2 11:00][3 10:00]")
	b.wantRows(t, "5%/t=10%3A00", "[1][3]")
	b.wantRows(t, "5%/t=10%3A*/*.csv", "[1][3]")
	b.wantRows(t, "5%/t=10%3A00/a.csv", "[1]")
	b.writeTimes(t, "5%", dfio.OverwritePartitions, []any{4, "10:00"})
	b.wantRows(t, "5%", "[2 11:00][4 10:00]")
	b.writeTimes(t, "5%", dfio.Overwrite, []any{5, "x"})
	b.wantNames(t, "5%/_SUCCESS", "5%/t=x/part")

	for i, name := range []string{`%#"`, `a\b`, "a\tb", "a../b", "__0x41__", "__0x25__", "__0x2f%", "__0x2f_%", "é%"} {
		key := fmt.Sprintf("odd/%d%s.csv", i, name)
		b.Put(t, key, "id\n1\n")
		b.wantRows(t, key, "[1]")
		_ = frametest.Failure(t, b.write(t.Context(), t, key, 2, 3, dfio.SingleFile()), "PATH_ALREADY_EXISTS")
		check(t, b.write(t.Context(), t, key, 2, 3, dfio.SingleFile(), overwrite))
		if keys := b.Keys(t, fmt.Sprintf("odd/%d", i)); !slices.Equal(keys, []string{key}) {
			t.Errorf("the objects are %q, want %q", keys, key)
		}
		b.wantRows(t, key, "[2]")
	}
	b.wantRows(t, "odd/[!3]*", strings.Repeat("[2]", 8))
}

// hierarchy models a hierarchical namespace. A folder is listed as an empty blob with certain metadata. It is made with
// the first file in it, outlasts the last, can be deleted only when empty, and no file can have its name.
type hierarchy struct {
	testBucket
	mutex sync.Mutex
	// isFolder has the name of every blob.
	isFolder map[string]bool
	// making has the folders whose blobs the model itself is uploading.
	making sync.Map
}

func newHierarchy(t *testing.T) *hierarchy {
	h := &hierarchy{testBucket: azure.newBucket(t), isFolder: map[string]bool{}}
	h.intercept(func(r request, forward func() answer) answer {
		if _, isOwn := h.making.Load(r.key); isOwn || !r.isChange() {
			return forward()
		}
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if r.operation == deleting {
			return h.delete(r.key, forward)
		}
		if h.isFolder[r.key] || !h.makeFolder(path.Dir(r.key)) {
			return h.refusal(http.StatusConflict)
		}
		h.isFolder[r.key] = false
		return forward()
	})
	return h
}

func (h *hierarchy) delete(key string, forward func() answer) answer {
	for name := range h.isFolder {
		if strings.HasPrefix(name, key+"/") {
			return h.refusal(http.StatusConflict)
		}
	}
	delete(h.isFolder, key)
	return forward()
}

func (h *hierarchy) makeFolder(name string) bool {
	if isFolder, exists := h.isFolder[name]; exists || name == "." {
		return isFolder || !exists
	}
	if !h.makeFolder(path.Dir(name)) {
		return false
	}
	h.making.Store(name, true)
	defer h.making.Delete(name)
	mark := &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}
	_, err := clientOf[*container.Client](h.Client).NewBlockBlobClient(name).UploadBuffer(context.Background(), nil, mark)
	h.isFolder[name] = true
	return err == nil
}

func TestAzureWithAHierarchicalNamespace(t *testing.T) {
	t.Parallel()
	for _, mode := range []dfio.SaveMode{dfio.ErrorIfExists, dfio.Ignore, dfio.Append, dfio.Overwrite, dfio.OverwritePartitions} {
		t.Run(string(mode), func(t *testing.T) {
			h := newHierarchy(t)
			h.writeTimes(t, "d", mode, []any{1, "a"}, []any{2, "10:00"})
			h.wantRows(t, "d", "[1 a][2 10:00]")
			h.wantNames(t, "d", "d/_SUCCESS", "d/t=10%3A00", "d/t=10%3A00/part", "d/t=a", "d/t=a/part")
			h.writeTimes(t, "d", dfio.Overwrite, []any{3, "a"})
			h.wantNames(t, "d", "d/_SUCCESS", "d/t=a", "d/t=a/part")
		})
	}
	t.Run("empty folders", func(t *testing.T) {
		h := newHierarchy(t)
		for _, folder := range []string{"d/t=z", "d/.gleed-staging-x/t=z", "one.csv/t=z"} {
			h.makeFolder(folder)
		}
		h.writeTimes(t, "d", dfio.Ignore, []any{1, "a"})
		h.wantRows(t, "d", "[1 a]")
		h.wantRows(t, "d/t=*", "[1]")
		check(t, h.write(t.Context(), t, "one.csv", 2, 3, dfio.SingleFile(), dfio.Mode(dfio.Ignore)))
		h.wantRows(t, "one.csv", "[2]")
	})
	t.Run("a file and a folder do not replace each other", func(t *testing.T) {
		h := newHierarchy(t)
		h.Put(t, "file", "id\n1\n")
		h.Put(t, "folder/a.csv", "id\n1\n")
		_ = frametest.Failure(t, h.write(t.Context(), t, "file", 2, 3, overwrite), "409")
		_ = frametest.Failure(t, h.write(t.Context(), t, "folder", 2, 3, overwrite, dfio.SingleFile()), "409")
		h.wantRows(t, "file", "[1]")
		h.wantRows(t, "folder", "[1]")
	})
	t.Run("a failed write", func(t *testing.T) {
		h := newHierarchy(t)
		failing := frametest.Session(t).Range(0, 300_000, 1, 3).SelectExpr("1 / (id - 299999) AS id")
		_ = frametest.Failure(t, failing.Write(t.Context(), dfio.CSV(h.URL("d"))), "DIVIDE_BY_ZERO")
		check(t, h.write(t.Context(), t, "d", 0, 1))
		h.wantRows(t, "d", "[0]")
		if keys := h.Keys(t, "d/."); keys != nil {
			t.Errorf("the failed write has left %q", keys)
		}
	})
}
