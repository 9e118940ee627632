package main

import (
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestTheTiersAgree(t *testing.T) {
	frametest.WantPrinted(t, main, `built-in VN-ACC999999 +0 calls`, `batch +VN-ACC999999 +\d{3} calls`, `row +VN-ACC999999 +2000000 calls`)
}
