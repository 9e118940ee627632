package unresolved

// MaxCubeKeys bounds a cube, whose sets double with each key.
const MaxCubeKeys = 12

// Rollup returns the grouping sets of a rollup of n keys: all of them, then all but the last, down to none.
func Rollup(n int) [][]int {
	sets := [][]int{{}}
	for k := range n {
		sets = append([][]int{append(append([]int{}, sets[0]...), k)}, sets...)
	}
	return sets
}

// Cube returns every subset of n keys.
func Cube(n int) [][]int {
	sets := make([][]int, 1<<n)
	for left := range sets {
		for k := range n {
			if left>>(n-1-k)&1 == 0 {
				sets[left] = append(sets[left], k)
			}
		}
	}
	return sets
}
