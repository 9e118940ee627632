//go:build !amd64 || purego

package maths

func logarithmsByFours(_, _ []float64, _ *[256]anchor) int { return 0 }
