// Package snappy decodes Snappy blocks, which is most of the time of a Parquet scan.
//
// A column compresses to a run of literals and copies of a few bytes each, whose kinds a processor cannot predict. The
// loop for amd64 has no branch on the kind, which is what makes it faster than a general decoder there.
package snappy

import "errors"

var errCorrupt = errors.New("it is not Snappy data of that size")
