//go:build linux || darwin

package staging

import (
	"os"

	"golang.org/x/sys/unix"
)

// tryLock holds a folder until the result is closed or the process ends. It returns nil if another holds it, or if
// the file system has no locks.
func tryLock(path string) *os.File {
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	if unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		_ = folder.Close()
		return nil
	}
	return folder
}
