package main

import (
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
)

// The calls vary with the timing, as the directory refuses a request that comes too soon after another.
func TestTheJobCanRunTwice(t *testing.T) {
	frametest.WantPrinted(t, main,
		`First run\nregion: \d+ calls, \d+ retries, [1-9]\d* timeouts, 980 memo hits\n`,
		`orders *\|north *\|500 *\|\n.*south *\|400 *\|\n.*400 Bad Request\|50 *\|\n.*404 Not Found *\|50 *\|\n\+`,
		`P19\nregion: \d+ calls, \d+ retries, \d+ timeouts, 998 memo hits\n`,
		`orders *\|north *\|500 *\|\n.*south *\|450 *\|\n.*400 Bad Request\|50 *\|\n\+`,
	)
}
