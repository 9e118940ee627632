package hive

import (
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
)

// maxNameBytes is the longest name that the usual file systems allow.
const maxNameBytes = 255

// folders gives each partition of a write a folder of its own. One that exists is used again however it is spelled,
// since writers differ in what they escape.
type folders struct {
	paths map[child]string
	// taken has the folded paths. It is nil where the file system tells all names apart.
	taken map[string]bool
}

type child struct{ parent, value string }

func newFolders(existing []string, foldsCase bool) *folders {
	f := &folders{paths: map[child]string{}}
	if foldsCase {
		f.taken = map[string]bool{}
	}
	for _, folder := range store.FoldersOf(existing) {
		parent := ""
		for name := range strings.SplitSeq(folder, "/") {
			if l, ok := parseLevel(name); ok {
				parent = f.add(child{parent, l.value}, name)
			}
		}
	}
	return f
}

func (f *folders) add(c child, name string) string {
	folder := path.Join(c.parent, name)
	if f.paths[c] = folder; f.taken != nil {
		f.taken[fold(folder)] = true
	}
	return folder
}

func fold(name string) string { return cases.Fold().String(norm.NFD.String(name)) }

func (f *folders) of(levels []level) (string, error) {
	parent := ""
	for _, l := range levels {
		c := child{parent, l.value}
		if known, ok := f.paths[c]; ok {
			parent = known
			continue
		}
		name := l.folder(func(rune) bool { return false })
		if f.isTaken(parent, name) {
			name = l.folder(unicode.IsLetter)
		}
		switch {
		case len(name) > maxNameBytes:
			return "", errs.New("INVALID_PARTITION_VALUE", "a value of %q needs a folder name of %d bytes, and the limit is %d: %.40s...", l.key, len(name), maxNameBytes, name)
		case f.isTaken(parent, name):
			return "", errs.New("INVALID_PARTITION_VALUE", "this file system cannot tell the folder for %s=%s from that of another value", l.key, l.value)
		}
		parent = f.add(c, name)
	}
	return parent, nil
}

func (f *folders) isTaken(parent, name string) bool {
	return f.taken != nil && f.taken[fold(path.Join(parent, name))]
}
