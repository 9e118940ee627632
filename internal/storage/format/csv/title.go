package csv

import (
	"bytes"
	"log/slog"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/semantics/valuetext"
)

const maxTitleRows = 20

// passTitle finds the header below a title. Narrow first rows prove nothing alone, as they may be the header of a
// column whose values hold the separator. So without more evidence they are kept, and only noted.
func (s *sample) passTitle() {
	switch row := s.firstWideRow(); {
	case row == 0:
	case s.namesTypedColumn(row), s.isSetOff(row) && !s.isProse(s.records[row]):
		s.header = row
	default:
		s.doubtful = row
	}
}

// firstWideRow returns the position of a record that starts a table much wider than the records above it, or 0.
func (s *sample) firstWideRow() int {
	widest := 0
	for i, r := range s.records[:min(len(s.records), maxTitleRows)] {
		if s.isComment(i) {
			continue
		}
		width := s.filled(r)
		isWider := width >= max(2*widest, 2) || r.afterGap && width > widest
		if i > 0 && isWider && s.startsTable(i) && (r.afterGap || !s.hasNumber(r)) {
			return i
		}
		widest = max(widest, width)
	}
	return 0
}

// isComment tells a remark that starts with # from a header that does.
func (s *sample) isComment(i int) bool {
	r, last := s.records[i], s.records[len(s.records)-1]
	return s.data[r.from] == '#' && len(r.cells) != len(last.cells)
}

// startsTable reports whether no cell of a record is blank after the first, and most records below are as wide.
func (s *sample) startsTable(i int) bool {
	r := s.records[i]
	for _, c := range r.cells[1:s.filled(r)] {
		if c.from == c.to {
			return false
		}
	}
	return i+1 < len(s.records) && 2*s.agreeing(i) >= len(s.records)-i-1
}

func (s *sample) hasNumber(r record) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return isNumber(s.text(c)) })
}

// namesTypedColumn reports whether a record has a word above a column of nothing but numbers or dates.
func (s *sample) namesTypedColumn(i int) bool {
	isTyped := func(text []byte) bool { return isNumber(text) || isMoment(text) }
	for column, name := range s.records[i].cells {
		var values [][]byte
		for _, r := range s.records[i+1:] {
			if column < len(r.cells) && !s.isEmpty(r.cells[column:column+1]) {
				values = append(values, valuetext.Trim(s.text(r.cells[column])))
			}
		}
		if len(values) > 0 && lo.EveryBy(values, isTyped) && !isTyped(valuetext.Trim(s.text(name))) {
			return true
		}
	}
	return false
}

// isSetOff reports whether a record follows a comment, or a gap that the next record does not have too.
func (s *sample) isSetOff(i int) bool {
	return s.isComment(i-1) || s.records[i].afterGap && !s.records[i+1].afterGap
}

// isProse reports whether a space follows the record's first separator, as it follows a comma in a sentence.
func (s *sample) isProse(r record) bool { return bytes.HasPrefix(s.text(r.cells[1]), []byte(" ")) }

func (f *file) warnOfTitle(logger *slog.Logger) {
	const remedy = ": to say how many rows are above the header, give the option SkipRows"
	switch {
	case f.titles > 0:
		logger.Warn("rows above the CSV header are skipped as a title"+remedy, "file", f.Listed.Path, "rows", f.titles)
	case f.doubtfulTitles > 0:
		logger.Warn("the first CSV rows may be a title, but are kept"+remedy, "file", f.Listed.Path, "rows", f.doubtfulTitles)
	}
}
