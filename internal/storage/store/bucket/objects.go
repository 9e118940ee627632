package bucket

import (
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/storage/store"
)

// Entries implements store.Objects.
func (s *view) Entries(folder, after string, deep bool) (entries []store.Entry, err error) {
	prefix, delimiter := prefixOf(folder), "/"
	if deep {
		delimiter = ""
	}
	objects, err := s.list(s.env.Ctx, prefix, delimiter)
	for _, o := range objects {
		if name := strings.TrimPrefix(o.Key, prefix); !o.IsDir && name > after {
			entries = append(entries, store.Entry{Name: name, Info: infoOf(o)})
		}
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, s.failed(err)
}

// ReadAll implements store.Objects.
func (s *view) ReadAll(name string) (content []byte, err error) {
	for range attempts {
		answer, openErr := s.client.NewReader(s.env.Ctx, name, &s.driver.Reading)
		if s.driver.isMissing(openErr) {
			return nil, fs.ErrNotExist
		}
		if openErr != nil {
			return nil, s.failed(openErr)
		}
		content, err = io.ReadAll(answer)
		_ = answer.Close()
		if err == nil {
			break
		}
	}
	return content, s.failed(err)
}

// single returns the target of one object.
func (s *view) single(name, mode string) *target {
	return s.Target(name, store.Save{Single: true, Mode: mode}).(*target)
}

// wholeObject is an upload that appears when it is closed.
type wholeObject struct{ *upload }

func (o wholeObject) Close() error { return o.target.driver.scrub(o.seeThrough()) }

// Create implements store.Objects.
func (s *view) Create(name string) (store.Part, error) {
	part, err := s.single(name, store.Overwrite).Create("")
	if err != nil {
		return nil, err
	}
	return wholeObject{part.(*upload)}, nil
}

// Put implements store.Objects.
func (s *view) Put(name string, content []byte, replace bool) error {
	mode := store.ErrorIfExists
	if replace {
		mode = store.Overwrite
	}
	part, err := s.single(name, mode).Create("")
	if err != nil {
		return err
	}
	if _, err := part.Write(content); err != nil {
		part.Abandon()
		return err
	}
	err = part.(*upload).seeThrough()
	if !replace && (s.driver.isTaken(err) || s.driver.statusOf(err) == http.StatusConflict) {
		return fs.ErrExist
	}
	return s.driver.scrub(err)
}

// Remove implements store.Objects.
func (s *view) Remove(names []string) error {
	_, err := s.single("", store.Overwrite).remove(names...)
	return s.driver.scrub(err)
}
