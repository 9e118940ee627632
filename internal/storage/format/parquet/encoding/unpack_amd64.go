//go:build !purego

package encoding

import "golang.org/x/sys/cpu"

// maxLaneWidth is the widest value that lies within four bytes wherever it starts.
const maxLaneWidth = 25

// lanes says where the eight values of a group are. The first four come from 16 bytes at the start of the group, and
// the others from 16 bytes at half. The assembly knows this layout.
type lanes struct {
	bytes       [32]byte
	shifts      [8]uint32
	mask        uint64
	half, width uint64
}

var lanesByWidth = func() (all [maxLaneWidth + 1]lanes) {
	for width := range all {
		l := &all[width]
		l.mask, l.half, l.width = 1<<width-1, uint64(width/2), uint64(width)
		for i := range l.bytes {
			value := i / 4
			l.bytes[i], l.shifts[value] = byte(value*width/8-value/4*(width/2)+i%4), uint32(value*width%8)
		}
	}
	return all
}()

//go:noescape
func unpackAVX2(out *int32, data *byte, groups int, l *lanes)

// unpackGroups unpacks some of the first groups of eight values, and returns how many values those are.
func unpackGroups(out []int32, data []byte, width uint) int {
	const reach = 32 // from the start of a group
	if !cpu.X86.HasAVX2 || width == 0 || width > maxLaneWidth || len(out) < 8 || len(data) < reach {
		return 0
	}
	groups := min(len(out)/8, (len(data)-reach)/int(width)+1)
	unpackAVX2(&out[0], &data[0], groups, &lanesByWidth[width])
	return 8 * groups
}
