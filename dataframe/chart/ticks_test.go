package chart

import (
	"encoding/xml"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestTicksFallOnRoundTimes(t *testing.T) {
	start := time.Date(2025, 1, 3, 9, 46, 40, 0, time.UTC)
	for span, want := range map[time.Duration]string{
		time.Second:      "09:46:40 2025-01-03|09:46:40.2|09:46:40.4|09:46:40.6|09:46:40.8|09:46:41",
		50 * time.Minute: "09:50 2025-01-03|10:00|10:10|10:20|10:30",
		30 * time.Hour:   "12:00 2025-01-03|18:00|00:00 2025-01-04|06:00|12:00",
		30 * day:         "2025-01-06|2025-01-13|2025-01-20|2025-01-27",
		90 * day:         "2025-01-15|2025-02-01|2025-02-15|2025-03-01|2025-03-15|2025-04-01",
		500 * day:        "2025-04|2025-07|2025-10|2026-01|2026-04",
		9000 * day:       "2030|2035|2040|2045",
	} {
		var labels []string
		for _, tick := range (timeTicks{}).Ticks(float64(start.Unix()), float64(start.Add(span).Unix())) {
			labels = append(labels, strings.ReplaceAll(tick.Label, "\n", " "))
		}
		if got := strings.Join(labels, "|"); got != want {
			t.Errorf("over %v:\ngot  %s\nwant %s", span, got, want)
		}
	}
}

func TestLegendIsBesideTheData(t *testing.T) {
	image := must(must(Scatter(t.Context(), days(t, 20), "day", "<y>", "id")).encode("svg"))
	var svg struct {
		Texts []struct {
			X    float64 `xml:"x,attr"`
			Text string  `xml:",chardata"`
		} `xml:"g>text"`
		Paths []struct {
			D string `xml:"d,attr"`
		} `xml:"g>path"`
	}
	must(0, xml.Unmarshal(image, &svg))
	const series = 2
	label := svg.Texts[len(svg.Texts)-1]
	for _, path := range svg.Paths[:len(svg.Paths)-series] {
		x, _, _ := strings.Cut(path.D[1:], ",")
		if label.Text != "id" || must(strconv.ParseFloat(x, 64)) >= label.X-20 {
			t.Fatalf("the path %s reaches the legend's %+v", path.D, label)
		}
	}
}
