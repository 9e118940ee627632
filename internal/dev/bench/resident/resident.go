// Package resident reads how much memory the process has used.
package resident

import (
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
)

// Forget gives free memory back to the system, and starts the peak again.
func Forget() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// PeakMB returns the most resident memory so far, or 0 on a system other than Linux.
func PeakMB() int {
	status, _ := os.ReadFile("/proc/self/status")
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		return kilobytes >> 10
	}
	return 0
}
