// Package modproxy serves a checkout as a module from a folder, so that it can be imported by its path while it is unpublished.
package modproxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// Module is Gleed's path.
const Module = "github.com/gleed/gleed"

// Go runs the go command in a folder with more environment variables, and returns its output.
func Go(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &messages
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &messages)
	}
	return strings.TrimSpace(string(out)), nil
}

// Proxy is a folder that serves one version of Gleed.
type Proxy struct {
	// Version follows the contents, since Go keeps a version for good.
	Version string
	// Env makes the go command take Gleed from the folder and all else from the module cache, and ask no host.
	Env []string
}

type file struct{ root, path string }

func (f file) Path() string                 { return f.path }
func (f file) Lstat() (fs.FileInfo, error)  { return os.Lstat(filepath.Join(f.root, f.path)) }
func (f file) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(f.root, f.path)) }

// Publish makes a proxy in dir, an absolute path, of the checkout that holds the working directory.
func Publish(ctx context.Context, dir string) (p Proxy, err error) {
	checkout, err := Go(ctx, "", nil, "list", "-m", "-f", "{{.Dir}}", Module)
	if err != nil {
		return p, err
	}
	// This fills the module cache with all that an importer's own tidy will look for.
	if _, err := Go(ctx, checkout, nil, "mod", "tidy", "-diff"); err != nil {
		return p, err
	}
	cache, err := Go(ctx, "", nil, "env", "GOMODCACHE")
	if err != nil {
		return p, err
	}
	files, digest, err := list(checkout)
	if err != nil {
		return p, err
	}
	p.Version = fmt.Sprintf("v0.0.0-local.h%.8x", digest)
	p.Env = []string{"GOPROXY=" + fileURL(dir) + "," + fileURL(cache+"/cache/download"), "GOMODCACHE=" + cache, "GOSUMDB=off", "GONOPROXY=none", "GOWORK=off"}
	return p, write(filepath.Join(dir, Module, "@v"), p.Version, checkout, files)
}

func fileURL(path string) string {
	return strings.ReplaceAll((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), ",", "%2C")
}

// list leaves out hidden names, and whatever else lies around in a checkout, such as data.
func list(checkout string) (files []zip.File, digest []byte, err error) {
	hash, tree := sha256.New(), os.DirFS(checkout)
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !isSource[filepath.Ext(path)] && path != "LICENSE":
			return nil
		}
		text, err := fs.ReadFile(tree, path)
		files = append(files, file{checkout, path})
		_, _ = fmt.Fprintf(hash, "%s %d %s", path, len(text), text)
		return err
	})
	return files, hash.Sum(nil), err
}

var isSource = map[string]bool{".go": true, ".s": true, ".mod": true, ".sum": true, ".py": true, ".md": true, ".txt": true}

func write(dir, version, checkout string, files []zip.File) error {
	var archive bytes.Buffer
	if err := zip.Create(&archive, module.Version{Path: Module, Version: version}, files); err != nil {
		return err
	}
	requirements, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if err != nil {
		return err
	}
	info, _ := json.Marshal(struct{ Version string }{version})
	err = os.MkdirAll(dir, 0o777)
	for name, contents := range map[string][]byte{"list": []byte(version + "\n"), version + ".info": info, version + ".mod": requirements, version + ".zip": archive.Bytes()} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), contents, 0o666)
		}
	}
	return err
}
