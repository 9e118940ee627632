package bucket

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

var folderInfo = store.Info{Type: fs.ModeDir}

// view shows one action a bucket as folders and files. A name is a key, and "" is the top.
type view struct {
	env    *runenv.Env
	client *blob.Bucket
	url    string
	driver Driver
	memory *memory.Reservation
	blocks blockCache
	// versions has that of each object's first answer, which the later ones must match.
	versions sync.Map

	mutex    sync.Mutex
	infos    map[string]store.Info
	children map[string][]string
}

func newView(env *runenv.Env, client *blob.Bucket, url string, driver Driver) *view {
	return &view{
		env: env, client: client, url: url, driver: driver, memory: env.Reserve("reads from " + url),
		infos: map[string]store.Info{}, children: map[string][]string{},
	}
}

func (s *view) Path(name string) string { return s.url + "/" + name }

func (s *view) failed(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(s.env.Err(), error(errs.New("FAILED_READ_FILE", "%w", s.driver.scrub(err))))
}

func prefixOf(folder string) string {
	if folder == "" {
		return ""
	}
	return folder + "/"
}

func infoOf(o *blob.ListObject) store.Info {
	return store.Info{Size: o.Size, Modified: o.ModTime, Remote: true}
}

// list goes through all the pages. It leaves out the empty objects with which other tools mark folders.
func (s *view) list(ctx context.Context, prefix, delimiter string) (objects []*blob.ListObject, err error) {
	for pages := s.client.List(&blob.ListOptions{Prefix: prefix, Delimiter: delimiter}); ; {
		o, err := pages.Next(ctx)
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped one is a lost connection.
			return objects, nil
		case err != nil:
			return nil, err
		case o.IsDir || o.Size > 0 || !strings.HasSuffix(o.Key, "/") && !strings.HasSuffix(o.Key, "_$folder$"):
			objects = append(objects, o)
		}
	}
}

func (s *view) Stat(name string) (store.Info, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if info, known := s.infos[name]; known {
		return info, nil
	}
	found, err := s.look(s.env.Ctx, name)
	switch {
	case err != nil:
		return store.Info{}, s.failed(err)
	case found.object != nil:
		return infoOf(found.object), nil
	case len(found.visible) == 0 && !found.isRealFolder:
		return store.Info{}, fs.ErrNotExist
	}
	return folderInfo, s.failed(s.remember(name, found.visible))
}

// remember keeps the whole tree below a folder, so that one listing serves any number of partitions.
func (s *view) remember(root string, objects []*blob.ListObject) error {
	infos, children := map[string]store.Info{root: folderInfo}, map[string][]string{}
	for _, o := range objects {
		for name, info := o.Key, infoOf(o); name != root; info = folderInfo {
			earlier, known := infos[name]
			if known && earlier.Type != info.Type && earlier.Size+info.Size > 0 {
				return fmt.Errorf("%s is both an object and a folder", s.Path(name))
			}
			if known {
				if info.Type.IsDir() {
					infos[name] = folderInfo
				}
				break
			}
			parent := name[:max(strings.LastIndex(name, "/"), 0)]
			infos[name], children[parent], name = info, append(children[parent], name), parent
		}
	}
	maps.Copy(s.infos, infos)
	maps.Copy(s.children, children)
	return nil
}

func (s *view) Children(folder string) ([]string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(slices.Values(s.children[folder])), nil
}

// Glob lists a level at a time, and only the names that start as the pattern does.
func (s *view) Glob(pattern string) ([]string, error) {
	const wildcards = `*?[\`
	if _, err := path.Match(pattern, ""); err != nil || !strings.ContainsAny(pattern, wildcards) {
		return nil, err
	}
	matches, levels := []string{""}, strings.Split(pattern, "/")
	for i, level := range levels {
		fixed, isLast := level, i == len(levels)-1
		if at := strings.IndexAny(level, wildcards); at >= 0 {
			fixed = level[:at]
		}
		var next []string
		for _, folder := range matches {
			if fixed == level && !isLast {
				next = append(next, prefixOf(folder)+level)
				continue
			}
			objects, err := s.list(s.env.Ctx, prefixOf(folder)+fixed, "/")
			if err != nil {
				return nil, s.failed(err)
			}
			for _, o := range objects {
				name := strings.TrimSuffix(o.Key, "/")
				if ok, _ := path.Match(level, strings.TrimPrefix(name, prefixOf(folder))); ok && (o.IsDir || isLast) {
					next = append(next, name)
					s.noteFile(o)
				}
			}
		}
		slices.Sort(next)
		matches = slices.Compact(next)
	}
	return matches, nil
}

// noteFile saves a request for an object that is surely no folder.
func (s *view) noteFile(o *blob.ListObject) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !o.IsDir && o.Size > 0 {
		s.infos[o.Key] = infoOf(o)
	}
}
