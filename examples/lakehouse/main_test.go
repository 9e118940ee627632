package main

import (
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestTheTablesKeepTheirPast(t *testing.T) {
	const header, allPaid = `:\n.*\n.*\n.*\n`, `\|Da Nang\| *13\|\n\| *Hanoi\| *25\|\n\| *Hue\| *80\|`
	frametest.WantPrinted(t, main,
		`Hanoi\|2025-03-01\|2025-03-02\|\n\| *1\|Da Nang\|2025-03-02\| *NULL\|\n\| *2\| *Hue\|2025-03-01\| *NULL\|\n\+`,
		`Revenue now`+header+allPaid,
		`after the first day`+header+`\|Hanoi\| *25\|\n\+`,
		`4\| *RESTORE\|\n\| *3\| *DELETE\|\n\| *2\| *MERGE\|\n\| *1\| *MERGE\|`,
		`after the restore`+header+allPaid,
	)
}
