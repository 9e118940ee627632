// Package snappy decodes Snappy blocks, which is most of the time of a Parquet scan.
//
// A column compresses to a run of literals and copies of a few bytes each, whose kinds a processor cannot predict. The
// loop for amd64 takes a literal, perhaps empty, and a copy in each step, with no branch on the kind. Where each step ends
// is worked out beforehand for every byte, 32 at a time. That is what makes it faster than a general decoder there.
package snappy

import (
	"errors"

	"github.com/klauspost/compress/s2"
)

var errCorrupt = errors.New("it is not Snappy data of that size")

func decodePortably(out, in []byte) error {
	if size, err := s2.DecodedLen(in); err != nil || size != len(out) {
		return errCorrupt
	}
	_, err := s2.Decode(out, in)
	return err
}
