//go:build !linux

package tabletest

import (
	"os/exec"
	"testing"
)

// KillOnDisk is the Killer for local tables. It skips the test, as it needs Linux.
func KillOnDisk(t *testing.T, _ *exec.Cmd, _ int) bool {
	t.Skip("only on Linux can a writer be stopped at each system call")
	return false
}
