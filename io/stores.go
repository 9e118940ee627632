package io

import (
	"io"
	"io/fs"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// FS reads the path, which is a file, a folder or a glob, from fsys instead of the local files. fsys must stay
// usable for as long as there are actions. A file without a ReadAt method, such as one in a zip archive, is copied to
// conf.LocalDir for each action.
func FS(fsys fs.FS) Option { return origin(store.FromFS(fsys)) }

// Reader reads one file from r. The path only names it, for errors and for an extension such as ".gz":
//
//	df := s.Read(dfio.CSV("upload.csv", dfio.Reader(request.Body)))
//
// The first action copies all of r to a private file in conf.LocalDir, which serves later actions and is removed when
// the session is closed. The caller closes r, after that action.
func Reader(r io.Reader) Option { return origin(store.FromReader(r)) }

// Writer writes the bytes of one file to w, as they come. The path only names it, for errors and for an extension such as ".gz":
//
//	err := df.Write(ctx, dfio.CSV("report.csv", dfio.Writer(response)))
//
// If the action fails, w may have got a part of the file. The action does not close w, and does not return while a write to it
// is in progress.
func Writer(w io.Writer) Option { return func(o *options) { o.Writer = &w } }

func origin(from store.Origin) Option {
	return func(o *options) {
		if o.Origin == nil {
			o.Origin = from
			return
		}
		o.Origin = func(*runenv.Env) (store.Store, error) {
			return nil, errs.New("INVALID_OPTIONS", "a dataset takes one FS or Reader, not several")
		}
	}
}
