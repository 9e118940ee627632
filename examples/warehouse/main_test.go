package main

import (
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestTheWarehouseOutlastsItsSession(t *testing.T) {
	frametest.WantPrinted(t, main,
		`Refused: NOT_NULL_ASSERT_VIOLATION\nby_city VIEW\norders MANAGED\n`,
		`Hanoi\| *41.80\| *1\|\n\| *Hue\| *88.00\| *0\|`,
		`day=2025-03-01\|\n\|day=2025-03-02`,
	)
}
