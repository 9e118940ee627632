// Package resident reads how much memory the process has used.
package resident

import (
	"os"
	"regexp"
	"strconv"
)

// PeakMB returns the most resident memory so far, or 0 on a system other than Linux.
func PeakMB() int {
	status, _ := os.ReadFile("/proc/self/status")
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		return kilobytes >> 10
	}
	return 0
}
