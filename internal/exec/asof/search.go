package asof

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// countBefore sets each count to how many of the sorted times are before the wanted one or, with orEqual, not after it.
func countBefore[T instant](counts []int32, sorted, wanted []T, cursor *int32, orEqual bool) {
	at := min(int(*cursor), len(sorted))
	// Unless most rows stay where they are, the next few times are compared without a branch, which would be mispredicted.
	mostlyStays := len(wanted) > 4*len(sorted)
	for i, time := range wanted[:len(counts)] {
		switch {
		case mostlyStays && at > 0 && at < len(sorted) && sorted[at-1] < time && time < sorted[at]:
		case at == 0 || at+4 > len(sorted) || sorted[at-1] > time || sorted[at+3] <= time:
			at = gallop(sorted, at, time, orEqual)
		case orEqual:
			at += vector.Bit(sorted[at] <= time) + vector.Bit(sorted[at+1] <= time) + vector.Bit(sorted[at+2] <= time)
		case sorted[at-1] == time:
			at = gallop(sorted, at, time, orEqual)
		default:
			at += vector.Bit(sorted[at] < time) + vector.Bit(sorted[at+1] < time) + vector.Bit(sorted[at+2] < time)
		}
		counts[i] = int32(at)
	}
	*cursor = int32(at)
}

// gallop is countBefore for one time, by a search that is quick if the answer is a little after the given position.
func gallop[T instant](sorted []T, near int, time T, orEqual bool) int {
	passes := func(i int) bool { return sorted[i] < time || orEqual && sorted[i] == time }
	low, high := near, near
	if near > 0 && !passes(near-1) {
		low = 0
	} else {
		for step := 1; high < len(sorted) && passes(high); step *= 2 {
			low, high = high+1, min(high+step, len(sorted))
		}
	}
	for low < high {
		if middle := int(uint(low+high) / 2); passes(middle) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// distance returns the greatest int64 for one that is greater still.
func distance[T instant](a, b T) T {
	if a == b {
		return 0 // Also for infinities.
	}
	if d := max(a, b) - min(a, b); d > 0 {
		return d
	}
	return math.MaxInt64
}
