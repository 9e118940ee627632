//go:build !amd64 || purego

package encoding

func unpackGroups([]int32, []byte, uint) int { return 0 }
