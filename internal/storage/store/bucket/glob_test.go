package bucket_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// Apart from the last, each glob reads the files that Spark reads for it.
func TestHadoopGlobsInEveryStore(t *testing.T) {
	folder, fsys := t.TempDir(), fstest.MapFS{}
	objects, _ := newBucket(t, inMemory)
	for _, name := range []string{"p1", "p2", "p3", "p!", "p-", "p]", "p{", "sub/p4", "{id}/p5", "p6._COPYING_"} {
		content := []byte("name\n" + name)
		fsys["d/"+name] = &fstest.MapFile{Data: content}
		objects.Put(t, "d/"+name, string(content))
	}
	check(t, os.CopyFS(folder, fsys))
	s := frametest.Session(t)
	for glob, want := range map[string]string{
		"p[!1]": "p! p- p2 p3 p] p{", "p[^1]": "p! p- p2 p3 p] p{", "p[!1-3]": "p! p- p] p{", "p[1!]": "p! p1",
		"p[1-]": "p- p1", "p[-1]": "p- p1", "p[]]": "p]", `p\{`: "p{",
		"p{1,2}": "p1 p2", "p{2,1}": "p1 p2", "p{1,1}": "p1", "p{1,9}": "p1", "p{,1}": "p1", "p{1}": "p1",
		"p{1,{2,3}}": "p1 p2 p3", "{p1,sub/p4}": "p1 sub/p4", "{p1,sub}/p4": "sub/p4", "p{1,*}": "p! p- p1 p2 p3 p] p{",
		"{id}/p*": "{id}/p5",
	} {
		for store, df := range map[string]*dataframe.DataFrame{
			"local":  s.Read(dfio.CSV(filepath.Join(folder, "d", glob))),
			"FS":     s.Read(dfio.CSV("d/"+glob, dfio.FS(fsys))),
			"bucket": s.Read(dfio.CSV(objects.URL("d/" + glob))),
		} {
			var names []string
			if err := df.CollectInto(t.Context(), &names); err != nil || strings.Join(names, " ") != want {
				t.Errorf("%s: %s reads %q, want %s (error %v)", store, glob, names, want, err)
			}
		}
	}
	_ = frametest.WantError(t, s.Read(dfio.CSV(filepath.Join(folder, "d", "p{8,9}"))), "PATH_NOT_FOUND")
	_ = frametest.WantError(t, s.Read(dfio.CSV(filepath.Join(folder, strings.Repeat("{a,b}", 40)))), "limit of 100000 paths")
}
