package store

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/gleed/gleed/internal/base/runenv"
)

// shrinking loses a file as soon as its folder has been listed.
type shrinking struct {
	fstest.MapFS
	lost string
}

func (s shrinking) ReadDir(name string) ([]fs.DirEntry, error) {
	defer delete(s.MapFS, s.lost)
	return s.MapFS.ReadDir(name)
}

func TestListingStartsAgainIfAFileVanishes(t *testing.T) {
	fsys := shrinking{fstest.MapFS{"d/a.csv": {}, "d/b.csv": {}}, "d/a.csv"}
	listed, err := List(runenv.Default(), FromFS(fsys), "d")
	if err != nil || len(listed) != 1 || listed[0].Rel != "b.csv" {
		t.Errorf("got %v and %v, want only b.csv", listed, err)
	}
}
