package frametest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/samber/lo"
)

// WantPrinted runs a program whose output varies, and expects a match of each pattern in it.
func WantPrinted(t *testing.T, program func(), patterns ...string) {
	t.Helper()
	file, stdout := lo.Must(os.Create(filepath.Join(t.TempDir(), "stdout"))), os.Stdout
	defer func() { os.Stdout = stdout }()
	os.Stdout = file
	program()
	lo.Must0(file.Close())
	printed := lo.Must(os.ReadFile(file.Name()))
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(printed) {
			t.Errorf("nothing matches %s in:\n%s", pattern, printed)
		}
	}
}
