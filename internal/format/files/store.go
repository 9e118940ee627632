package files

import (
	"io"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
)

// Store holds files by name, as one action sees them. It is safe for concurrent use.
type Store interface {
	// Path returns how errors and input_file_name spell a name.
	Path(name string) string
	// Stat follows links. Its error is fs.ErrNotExist if nothing has the name.
	Stat(name string) (Info, error)
	// Children returns the full names of what is directly in a folder, in order.
	Children(folder string) ([]string, error)
	// Glob returns the names that match a pattern, in order.
	Glob(pattern string) ([]string, error)
	// Open fails, or its handle does, if the file is no longer as listed.
	Open(name string, listed Info) (Handle, error)
}

// Info is what a store knows of a file or folder.
type Info struct {
	Type     fs.FileMode // the type bits, so 0 for a regular file
	Size     int64
	Modified time.Time
}

func infoOf(info fs.FileInfo) Info { return Info{info.Mode().Type(), info.Size(), info.ModTime()} }

// Handle is an open file. ReadAt may be called concurrently, and gives no error when it fills its buffer.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Origin gives an action a store that the user supplied in place of the local files.
type Origin func(*action.Env) (Store, error)

// locate returns the store of a path, and its name there. origin may be nil.
func locate(env *action.Env, origin Origin, path string) (Store, string, error) {
	if origin == nil || path == "" {
		return local{}, path, checkPath(path)
	}
	store, err := origin(env)
	return store, Redact(path), File{Path: Redact(path)}.Failed(err)
}

func checkPath(path string) error {
	if path == "" {
		return errs.New("INVALID_EMPTY_LOCATION", "the path is empty")
	}
	if scheme := schemeOf(path); scheme != "" {
		return errs.New("UNSUPPORTED_FEATURE", "%s:// paths are not supported: give a local path", scheme)
	}
	return nil
}

// schemeOf returns "" unless the path is a URL.
func schemeOf(path string) string {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && len(scheme) > 1 && !strings.Contains(scheme, "/") {
		return scheme
	}
	return ""
}

// queryStart tells a URL's parameters from a glob's question mark.
var queryStart = regexp.MustCompile(`\?[\w.-]+=`)

// Redact returns a path for messages: a URL loses its parameters and user, which may be secret.
func Redact(path string) string {
	scheme := schemeOf(path)
	if scheme == "" {
		return path
	}
	rest := path[len(scheme+"://"):]
	if at := queryStart.FindStringIndex(rest); at != nil {
		rest = rest[:at[0]]
	}
	if host, _, _ := strings.Cut(rest, "/"); strings.ContainsAny(host, ":@") {
		rest = rest[strings.Index(rest, "@")+1:] // A secret key may itself have a slash.
	}
	return scheme + "://" + rest
}
