package staging

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two paths in one step.
func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func startWriteback(*os.File) {}

func fileSystemSync(*os.File) func() error { return nil }
