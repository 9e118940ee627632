package datepattern_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/semantics/datepattern"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// completePatterns lose nothing of an instant.
var completePatterns = []string{
	"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX", "y G DDD hh:mm:ss.SSSSSSSSS a OOOO", "d MMMM y k m s SSSSSS O", "g KKmmss.SSSSSS a[ ZZZZZ]",
}

func FuzzRoundTrip(f *testing.F) {
	for _, instant := range []int64{0, -1, 1730615400e6, 1730611800e6, -4e15, -7e16, 3e17} {
		f.Add(instant)
	}
	newYork := must(calendar.LoadZone("America/New_York"))
	z, parser := calendar.NewZone(newYork), datepattern.NewParser(time.UTC)
	f.Fuzz(func(t *testing.T, instant int64) {
		instant %= 1 << 62
		for _, pattern := range completePatterns {
			text := must(datepattern.Compile(pattern, datepattern.Formatting)).Append(nil, instant, z)
			if got, ok := parser.Parse(must(datepattern.Compile(pattern, datepattern.Parsing)), text); !ok || got != instant {
				t.Errorf("%s wrote %d as %s, and read %d, %v", pattern, instant, text, got, ok)
			}
		}
	})
}

func FuzzPattern(f *testing.F) {
	for _, pattern := range append(completePatterns, "'a''b", "[[yy]MM]]", "zzzz VV", "EEEE QQQQ F", "é") {
		f.Add(pattern, "2024-02-29T12:00:00.5+01:00", int64(1709208000e6))
	}
	z, parser := calendar.NewZone(must(calendar.LoadZone("Europe/Berlin"))), datepattern.NewParser(time.UTC)
	f.Fuzz(func(t *testing.T, pattern, text string, instant int64) {
		writing, err := datepattern.Compile(pattern, datepattern.Formatting)
		if err != nil {
			if errs.ClassOf(err) == "" {
				t.Errorf("%v has no class", err)
			}
			return
		}
		written := writing.Append(nil, instant, z)
		if reading, err := datepattern.Compile(pattern, datepattern.Parsing); err == nil {
			first, ok := parser.Parse(reading, []byte(text))
			parser.Parse(reading, written)
			if again, okAgain := parser.Parse(reading, []byte(text)); ok != okAgain || ok && first != again {
				t.Errorf("%q by %q is first %d, and then %d", text, pattern, first, again)
			}
		}
	})
}

func TestLongPatternIsRefused(t *testing.T) {
	if _, err := datepattern.Compile(strings.Repeat("[", 1e6), datepattern.Parsing); errs.ClassOf(err) != "INVALID_DATETIME_PATTERN" {
		t.Errorf("got %v", err)
	}
}

func TestNoAllocation(t *testing.T) {
	const pattern = "d MMM yyyy HH:mm:ss.SSS XXX z VV"
	writing, reading := must(datepattern.Compile(pattern, datepattern.Formatting)), must(datepattern.Compile(pattern, datepattern.Parsing))
	z, parser, buffer := calendar.NewZone(must(calendar.LoadZone("Europe/Berlin"))), datepattern.NewParser(time.UTC), make([]byte, 0, 100)
	if n := testing.AllocsPerRun(10, func() {
		if _, ok := parser.Parse(reading, writing.Append(buffer, 1709208000e6, z)); !ok {
			t.Error("the text was not read")
		}
	}); n > 0 {
		t.Errorf("a row makes %v allocations", n)
	}
}
