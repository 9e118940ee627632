package main

import (
	"fmt"
	"html"
)

// chart draws each line's ratio as a bar, in SVG. The faster peer is the rule at 1.
func chart(lines []line) []byte {
	const top, left, rowHeight, unit, longest = 36, 130, 15, 300, 1.75
	height := top + rowHeight*len(lines) + 10
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="700" height="%d" font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="16" font-size="13">Gleed's time over the faster of Polars and DuckDB (shorter is better)</text>
<path d="M%d %dV%d" stroke="#888"/><text x="%[3]d" y="30" text-anchor="middle">1</text>
`, height, left, left+unit, top-4, height-6)
	for i, l := range lines {
		y, width, colour := top+i*rowHeight, unit*min(l.ratio, longest), "#2b7bba"
		if l.ratio > 1 {
			colour = "#d9822b"
		}
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="11" fill="%s"/><text x="%.0f" y="%[2]d">%.2[9]f</text>`+"\n",
			left-6, y+10, html.EscapeString(l.title()), left, y+1, width, colour, left+width+4, l.ratio)
	}
	return append(svg, "</svg>\n"...)
}
