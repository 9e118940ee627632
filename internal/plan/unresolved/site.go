package unresolved

import (
	"path"
	"runtime"
	"strconv"
	"strings"
)

const libraryPrefix = "github.com/gleed/gleed/"

// Site is the place in a user's program from which the library was called.
type Site struct{ stack [8]uintptr }

// Caller returns the site of the present call.
func Caller() *Site {
	site := new(Site)
	runtime.Callers(3, site.stack[:])
	return site
}

// String returns "file.go:line", or "" if that is not known.
func (s *Site) String() string {
	if s == nil {
		return ""
	}
	for frames, more := runtime.CallersFrames(s.stack[:]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "reflect.") {
			return "" // It is a notebook's cell.
		}
		if frame.File != "" && !inLibrary(frame) {
			return path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		}
	}
	return ""
}

func inLibrary(frame runtime.Frame) bool {
	name, inModule := strings.CutPrefix(frame.Function, libraryPrefix)
	if !inModule || strings.HasSuffix(frame.File, "_test.go") {
		return false
	}
	for _, pkg := range []string{"dataframe.", "dataframe/chart.", "functions.", "groupby.", "internal/"} {
		if strings.HasPrefix(name, pkg) {
			return true
		}
	}
	return false
}
