package resident

import (
	"os"
	"path/filepath"
	"strings"
)

// OpenFiles returns a path to each file of a folder that the process has open, even if the file has no name. It finds
// none on a system other than Linux.
func OpenFiles(folder string) (paths []string) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil && strings.HasPrefix(target, folder+"/") {
			paths = append(paths, descriptor)
		}
	}
	return paths
}
