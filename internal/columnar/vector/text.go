package vector

import "unsafe"

// Bytes views a string as read-only bytes.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Str views bytes as a string, which is valid while they do not change.
func Str(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
