//go:build !amd64 || purego

package snappy

// Decode fills out exactly.
func Decode(out, in []byte) error { return decodePortably(out, in) }
