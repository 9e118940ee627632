package storage

import (
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

func (s *stream) ofFiles() error {
	if s.options.Paths != nil {
		return errs.New("INVALID_OPTIONS", "a stream follows one folder or glob, so it takes no Paths: use Union")
	}
	files := newFileSource(s.Dataset)
	s.findFields = files.streamFields
	s.follow = func(_ *runenv.Env, position json.RawMessage, _ func()) (datasource.Follower, error) {
		f := &folderFollower{source: files, most: format.Or(s.limits.MaxFilesPerTrigger, math.MaxInt), taken: map[string]int64{}}
		if position == nil {
			return f, nil
		}
		return f, f.Advance(position)
	}
	return format.Options{Streaming: s.limits}.AllowOnly("a stream of files", "MaxFilesPerTrigger")
}

// streamFields opens no reader while there is no file, as the first files may come in partition folders.
func (s *source) streamFields(env *runenv.Env) ([]types.Field, error) {
	listed, err := s.listForStream(env)
	if err != nil {
		return nil, err
	}
	opened := s
	if len(listed) == 0 {
		opened = newFileSource(s.Dataset)
	}
	table, err := opened.open(env, func() ([]store.File, error) { return listed, nil })
	if err != nil {
		return nil, err
	}
	return table.Schema(), nil
}

// listForStream takes a glob that matches nothing to have no files yet.
func (s *source) listForStream(env *runenv.Env) ([]store.File, error) {
	listed, err := format.ListAll(env, s.path, s.options)
	if errs.ClassOf(err) == "PATH_NOT_FOUND" && strings.ContainsAny(store.Redact(s.path), "*?[") {
		return nil, nil
	}
	return withoutEmpty(listed), err
}

// takenFile is a file of a range or a position, each of which is a list of them.
type takenFile struct {
	Name fileName `json:"name"`
	// Only a range has Rel.
	Rel  fileName `json:"rel,omitempty"`
	Size int64    `json:"size"`
}

// fileName is stored as a URL's path is, since JSON would replace the bytes that are not UTF-8.
type fileName string

func (n fileName) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(n)}).EscapedPath()), nil
}

func (n *fileName) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*n = fileName(name)
	return err
}

// folderFollower takes the files of a folder in the order of their times.
type folderFollower struct {
	*source
	most int
	// taken has the sizes of the files that were read, and are still there.
	taken map[string]int64
	// waiting has the others that the last listing found. While there are some, the folder is not listed again.
	waiting []takenFile
	isBound bool
}

func (f *folderFollower) list(env *runenv.Env) error {
	listed, err := f.listForStream(env)
	if err != nil {
		return err
	}
	present := make(map[string]int64, len(f.taken))
	var fresh []store.File
	for _, file := range listed {
		size, isTaken := f.taken[file.Name()]
		if !isTaken {
			fresh = append(fresh, file)
			continue
		}
		present[file.Name()] = file.Size
		if size != file.Size {
			env.Logger.WarnContext(env.Ctx, "gleed: a file has changed since the stream took it, and is not read again: "+
				"write each file under a name that starts with a dot, and rename it when it is whole", "path", file.Path)
		}
	}
	slices.SortStableFunc(fresh, func(a, b store.File) int { return a.Modified.Compare(b.Modified) })
	f.taken = present
	f.waiting = lo.Map(fresh, func(file store.File, _ int) takenFile {
		return takenFile{Name: fileName(file.Name()), Rel: fileName(file.Rel), Size: file.Size}
	})
	return nil
}

func (f *folderFollower) Next(env *runenv.Env) (json.RawMessage, error) {
	if len(f.waiting) == 0 && !f.isBound {
		if err := f.list(env); err != nil {
			return nil, err
		}
	}
	if len(f.waiting) == 0 {
		return nil, nil
	}
	return json.Marshal(f.waiting[:min(f.most, len(f.waiting))])
}

func (f *folderFollower) Rows(env *runenv.Env, span json.RawMessage) (datasource.Table, error) {
	var files []takenFile
	if err := json.Unmarshal(span, &files); err != nil {
		return nil, err
	}
	names := lo.Map(files, func(file takenFile, _ int) string { return string(file.Name) })
	rels := lo.Map(files, func(file takenFile, _ int) string { return string(file.Rel) })
	return f.open(env, func() ([]store.File, error) { return store.Revisit(env, f.options.Origin, f.path, names, rels) })
}

func (f *folderFollower) Advance(span json.RawMessage) error {
	var files []takenFile
	if err := json.Unmarshal(span, &files); err != nil {
		return err
	}
	for _, file := range files {
		f.taken[string(file.Name)] = file.Size
	}
	isTaken := func(file takenFile) bool { return lo.HasKey(f.taken, string(file.Name)) }
	if next := len(files); next <= len(f.waiting) && lo.EveryBy(f.waiting[:next], isTaken) {
		f.waiting = f.waiting[next:]
	} else { // An earlier run chose the range.
		f.waiting = slices.DeleteFunc(f.waiting, isTaken)
	}
	return nil
}

func (f *folderFollower) Position() (json.RawMessage, error) {
	return json.Marshal(lo.Map(slices.Sorted(maps.Keys(f.taken)), func(name string, _ int) takenFile {
		return takenFile{Name: fileName(name), Size: f.taken[name]}
	}))
}

func (f *folderFollower) Bound(env *runenv.Env) error {
	f.isBound = true
	return f.list(env)
}

func (f *folderFollower) Lag() int64 { return int64(len(f.waiting)) }

func (*folderFollower) IsPolled() bool { return true }
