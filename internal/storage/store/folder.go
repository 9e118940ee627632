package store

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/base/runenv"
)

// Objects is a Store whose files can be added and removed one at a time, each as a whole. Names have slashes.
type Objects interface {
	Store
	// Entries returns the files in a folder whose names there sort after the given one, in order. With deep, it goes into the
	// folders below too. A folder that is not there has none.
	Entries(folder, after string, deep bool) ([]Entry, error)
	// ReadAll fails with fs.ErrNotExist if there is no such file.
	ReadAll(name string) ([]byte, error)
	// Create starts a file of a name that nobody else uses. It is durable once it is closed.
	Create(name string) (Part, error)
	// Put makes a whole file appear at once. Unless replace is set, it fails with fs.ErrExist if the name is taken.
	Put(name string, content []byte, replace bool) error
	// Remove passes over the files that are not there. It works after the action has ended, too.
	Remove(names []string) error
}

// Entry is a file that was listed. Its Name is below the folder that was asked for.
type Entry struct {
	Name string
	Info
}

// Folder is where a table format keeps its files, as one action sees it. A name is relative to it, with slashes, or else is an
// absolute path or a URL. It is safe for concurrent use.
type Folder struct {
	env     *runenv.Env
	objects Objects
	root    string
	// parameters are those of its URL, which other URLs of the same bucket get too.
	parameters string
}

// OpenFolder returns the folder at a local path or a URL. It need not exist.
func OpenFolder(env *runenv.Env, location string) (*Folder, error) {
	place, name, err := Locate(env, nil, WithoutFileScheme(location))
	if err != nil {
		return nil, err
	}
	f := &Folder{env: env, objects: place.(Objects), root: name}
	if _, isLocal := place.(local); !isLocal {
		f.parameters = parseURL(location).query
		return f, nil
	}
	name, err = filepath.Abs(name)
	f.root = filepath.ToSlash(name)
	return f, err
}

// Location returns the folder's absolute path, or its URL without parameters.
func (f *Folder) Location() string { return strings.TrimSuffix(f.objects.Path(f.root), "/") }

// hadoopSchemes are other engines' names for S3.
var hadoopSchemes = regexp.MustCompile(`^s3[an]://`)

// absolute returns a name as Location would spell it, or reports false if the name is relative.
func absolute(name string) (string, bool) {
	if strings.Contains(name, ":") {
		name = hadoopSchemes.ReplaceAllString(WithoutFileScheme(name), "s3://")
	}
	return name, IsURL(name) || path.IsAbs(name) || filepath.IsAbs(name)
}

// Path returns the absolute path or the URL of a name.
func (f *Folder) Path(name string) string {
	if full, ok := absolute(name); ok {
		return Redact(full)
	}
	return f.objects.Path(path.Join(f.root, name))
}

// Relative returns a name as Walk would give it, or reports false if it lies outside the folder.
func (f *Folder) Relative(name string) (string, bool) {
	return strings.CutPrefix(f.Path(name), f.Location()+"/")
}

func (f *Folder) locate(name string) (Objects, string, error) {
	full, isAbsolute := absolute(name)
	if !isAbsolute {
		return f.objects, path.Join(f.root, name), nil
	}
	if key, ok := strings.CutPrefix(full, f.objects.Path("")); ok && IsURL(full) == IsURL(f.Location()) {
		return f.objects, key, nil
	}
	if schemeOf(full) == schemeOf(f.Location()) {
		full += f.parameters
	}
	place, key, err := Locate(f.env, nil, full)
	if err != nil {
		return nil, "", err
	}
	return place.(Objects), key, nil
}

// File returns a file that never changes, and whose size is known. It does not look for it.
func (f *Folder) File(name string, size int64) (File, error) {
	objects, key, err := f.locate(name)
	if err != nil {
		return File{}, err
	}
	_, isLocal := objects.(local)
	return (&lister{env: f.env, store: objects}).newFile(key, name, Info{Size: size, Remote: !isLocal}), nil
}

// Stat looks for a file. Its error is fs.ErrNotExist if there is none.
func (f *Folder) Stat(name string) (File, error) {
	objects, key, err := f.locate(name)
	if err != nil {
		return File{}, err
	}
	info, err := objects.Stat(key)
	file := (&lister{env: f.env, store: objects}).newFile(key, name, info)
	return file, file.Failed(err)
}

// Read returns a whole file. Its error is fs.ErrNotExist if there is none.
func (f *Folder) Read(name string) (content []byte, err error) {
	objects, key, err := f.locate(name)
	if err == nil {
		content, err = objects.ReadAll(key)
	}
	if err != nil {
		return nil, File{Path: f.Path(name)}.Failed(err)
	}
	f.env.BytesRead.Add(int64(len(content)))
	return content, nil
}

// List returns the files that are directly in a folder, and whose names sort after the given one, in order.
func (f *Folder) List(folder, after string) ([]Entry, error) { return f.entries(folder, after, false) }

// Walk returns all the files below a folder, hidden ones too.
func (f *Folder) Walk(folder string) ([]Entry, error) { return f.entries(folder, "", true) }

func (f *Folder) entries(folder, after string, deep bool) (entries []Entry, err error) {
	objects, key, err := f.locate(folder)
	if err == nil {
		entries, err = objects.Entries(key, after, deep)
	}
	return entries, File{Path: f.Path(folder)}.Failed(err)
}

// Create starts a file of a name that nobody else uses.
func (f *Folder) Create(name string) (Part, error) {
	objects, key, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	return objects.Create(key)
}

// PutNew makes a whole file appear at once, or fails with fs.ErrExist. In S3 that can also mean that another writer is trying
// the same name, and may yet fail. After any other error it is not known whether the file will appear.
func (f *Folder) PutNew(name string, content []byte) error { return f.put(name, content, false) }

// Put is PutNew that replaces any file of the name.
func (f *Folder) Put(name string, content []byte) error { return f.put(name, content, true) }

func (f *Folder) put(name string, content []byte, replace bool) error {
	objects, key, err := f.locate(name)
	if err = cmp.Or(err, f.env.Err()); err == nil {
		err = objects.Put(key, content, replace)
	}
	return Save{Path: f.Path(name)}.Failed(err)
}

// Remove deletes files, and passes over those that are not there. It works after the action has ended, too.
func (f *Folder) Remove(names ...string) error {
	keys := map[Objects][]string{}
	for _, name := range names {
		objects, key, err := f.locate(name)
		if err != nil {
			return err
		}
		keys[objects] = append(keys[objects], key)
	}
	for objects, some := range keys {
		if err := objects.Remove(some); err != nil {
			return Save{Path: f.Location()}.Failed(err)
		}
	}
	return nil
}
