package tempfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// deleteOnClose is FILE_FLAG_DELETE_ON_CLOSE, which os.OpenFile passes on.
const deleteOnClose = 0x04000000

// create returns a file that keeps its name while it is open, since Windows would not remove it.
func create(folder string) (*os.File, error) {
	return os.OpenFile(filepath.Join(folder, "gleed-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
}
