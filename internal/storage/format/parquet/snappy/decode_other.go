//go:build !amd64 || purego

package snappy

import "github.com/klauspost/compress/s2"

// Decode fills out exactly.
func Decode(out, in []byte) error {
	if size, err := s2.DecodedLen(in); err != nil || size != len(out) {
		return errCorrupt
	}
	_, err := s2.Decode(out, in)
	return err
}
