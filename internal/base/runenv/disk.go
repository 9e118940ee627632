package runenv

import "github.com/gleed/gleed/internal/base/tempfile"

// NewTempFile returns a file that counts against the session's limit on temporary disk. The caller must Close it.
func (e *Env) NewTempFile() *tempfile.File {
	return e.lasting.disk.NewFile(e.LocalDir, e.TempDiskLimit)
}
