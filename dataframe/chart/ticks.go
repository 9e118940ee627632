package chart

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

const (
	day = 24 * time.Hour
	// month is the mean length of one.
	month = 2629746 * time.Second
	// maxTimeTicks is how many labels fit side by side.
	maxTimeTicks = 7
)

// timeTicks marks round times on an axis of seconds since 1970.
type timeTicks struct{}

// Ticks implements plot.Ticker.
func (timeTicks) Ticks(from, to float64) []plot.Tick {
	start, end := timeAt(from), timeAt(to)
	step := stepOfAtLeast((to - from) / maxTimeTicks)
	var ticks []plot.Tick
	for t := step.floor(start); !t.After(end); t = step.after(t) {
		if t.Before(start) {
			continue
		}
		label := t.Format(step.layout())
		// Times of day have their date below them, where it is new.
		if step.withinDays() && (len(ticks) == 0 || t.Truncate(day).Equal(t)) {
			label += "\n" + t.Format(time.DateOnly)
		}
		ticks = append(ticks, plot.Tick{Value: float64(t.UnixMicro()) / 1e6, Label: label})
	}
	return ticks
}

func timeAt(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC() }

// timeStep is the distance between ticks. One of its fields is set.
type timeStep struct {
	length time.Duration
	months int
}

var fixedSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day,
}

// halfMonth puts ticks on the 1st and the 15th.
var halfMonth = timeStep{length: 15 * day}

func stepOfAtLeast(seconds float64) timeStep {
	if seconds <= 0.5 {
		return timeStep{length: time.Duration(roundUp(seconds*1e6)) * time.Microsecond}
	}
	for _, length := range fixedSteps {
		if length.Seconds() >= seconds {
			return timeStep{length: length}
		}
	}
	if halfMonth.length.Seconds() >= seconds {
		return halfMonth
	}
	months := seconds / month.Seconds()
	for _, count := range []int{1, 2, 3, 6} {
		if float64(count) >= months {
			return timeStep{months: count}
		}
	}
	return timeStep{months: 12 * roundUp(months/12)}
}

// roundUp returns the first of 1, 2, 5, 10, 20, 50 and so on that is at least x.
func roundUp(x float64) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if float64(digit*power) >= x {
				return digit * power
			}
		}
	}
}

// floor returns a tick at or before t. Weeks start on Monday, as Go's zero time does.
func (s timeStep) floor(t time.Time) time.Time {
	if s.months == 0 && s != halfMonth {
		return t.Truncate(s.length)
	}
	months, each := float64(12*t.Year()+int(t.Month())-1), float64(max(s.months, 1))
	return time.Date(0, time.Month(1+math.Floor(months/each)*each), 1, 0, 0, 0, 0, time.UTC)
}

func (s timeStep) after(tick time.Time) time.Time {
	switch {
	case s == halfMonth && tick.Day() == 1:
		return tick.AddDate(0, 0, 14)
	case s == halfMonth:
		return tick.AddDate(0, 1, -14)
	}
	return tick.AddDate(0, s.months, 0).Add(s.length)
}

func (s timeStep) withinDays() bool { return s.months == 0 && s.length < day }

func (s timeStep) layout() string {
	switch {
	case s.months >= 12:
		return "2006"
	case s.months > 0:
		return "2006-01"
	case s.length >= day:
		return time.DateOnly
	case s.length >= time.Minute:
		return "15:04"
	}
	return "15:04:05.999999"
}
