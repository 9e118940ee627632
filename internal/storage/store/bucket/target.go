package bucket

import (
	"errors"
	"iter"
	"strings"
	"sync"

	"github.com/gleed/gleed/internal/storage/store"
)

// target uploads parts to a hidden folder within the dataset, and commits by copying them within the bucket.
// A single file is uploaded in place, and committed by ending the upload.
type target struct {
	*view
	store.Save
	id                    string
	name, prefix, staging string
	found                 snapshot // by the last Stat
	progress

	// changed has the time.Time of the last change of each key.
	changed sync.Map

	mutex   sync.Mutex
	uploads map[string]*upload
}

func (s *view) Target(name string, save store.Save) store.Target {
	id, prefix := store.NewID(), prefixOf(name)
	return &target{
		view: s, Save: save, id: id, name: name, prefix: prefix, staging: prefix + store.StagePrefix + id + "/",
		uploads: map[string]*upload{},
	}
}

// Stat counts a folder without files as absent, since failed writes and other programs leave those behind.
func (t *target) Stat() (_ store.Presence, err error) {
	if err := t.awaitEarlierWrites(); err != nil {
		return store.Absent, err
	}
	t.found, err = t.look(t.env.Ctx, t.name)
	switch {
	case err != nil:
		return store.Absent, t.driver.scrub(err)
	case t.found.object != nil:
		return store.IsFile, nil
	case len(t.found.visible) > 0:
		return store.IsFolder, nil
	}
	return store.Absent, nil
}

func (t *target) Walk() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, o := range t.found.visible {
			if !yield(strings.TrimPrefix(o.Key, t.prefix), nil) {
				return
			}
		}
	}
}

func (t *target) Begin(found store.Presence) error {
	switch {
	case t.Single && t.name == "":
		return errors.New("a SingleFile needs a name within the bucket")
	case t.Single && found == store.Absent && t.found.isRealFolder:
		return t.driver.scrub(t.makeRoomForFile())
	}
	return nil
}

func (t *target) folderURL() string { return t.view.Path(t.prefix) }
