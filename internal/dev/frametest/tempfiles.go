package frametest

import (
	"os"
	"runtime"
	"testing"

	"github.com/gleed/gleed/internal/dev/bench/resident"
)

// WantTempFiles checks how many temporary files are open in a folder, and that they are private and have no names.
// Only Linux shows the open ones.
func WantTempFiles(t testing.TB, folder string, want int) {
	t.Helper()
	if named, _ := os.ReadDir(folder); len(named) > 0 && (runtime.GOOS != "windows" || len(named) != want) {
		t.Errorf("%s has the files %v", folder, named)
	}
	open := resident.OpenFiles(folder)
	if runtime.GOOS == "linux" && len(open) != want {
		t.Errorf("%d temporary files are open, want %d", len(open), want)
	}
	for _, path := range open {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("a temporary file has the mode %v", info.Mode())
		}
	}
}
