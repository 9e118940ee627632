package csv

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

const (
	headBytes     = 64 << 10
	sampleRecords = 100
)

// separators are those that are detected, in the order that breaks a tie: a comma is the likeliest to be mere text.
var separators = []string{"\t", ";", ",", "|"}

// sepLine is Excel's way to name the separator.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([^"\r\n])"?(\r\n?|\n)`)

// layout is what the head of a file says about the rest.
type layout struct {
	names  []string
	named  []bool // false where the header has a gap
	start  int64  // of the first row
	titles int    // rows above the header
	// doubtfulTitles counts the first rows if they may be a title, but are not skipped.
	doubtfulTitles int
	// padded says that fields have spaces around them for looks, as the names have.
	padded bool
	// keepsEmptyRows says that a row without values is a row of nulls, and not a gap in a spreadsheet.
	keepsEmptyRows bool
	rowBytes       int64
}

// sample is the head of a file under one separator.
type sample struct {
	tokenizer
	withEmpty bool // whether records without values are kept
	records   []record
	header    int    // position in records
	doubtful  int    // the position of a later record that may be the header
	err       error  // what ended the sample early
	failed    record // where
}

type record struct {
	cells    []cell
	from, to int
	afterGap bool
}

// headOptions are the options that say where the table starts.
type headOptions struct {
	hasHeader bool
	skipRows  *int
}

// readLayout reads ever more of the head, until that holds a header.
func (f *file) readLayout(w *textfile.Window, o headOptions) error {
	// Part files are written by programs, whose every row counts.
	isPart := strings.HasPrefix(filepath.Base(f.Listed.Path), "part-")
	for size := int64(headBytes); ; size = textfile.Longer(size) {
		t, err := f.load(w, 0, size)
		if err != nil {
			return err
		}
		at := len(t.data) - len(bytes.TrimPrefix(t.data, []byte(textfile.ByteOrderMark)))
		for n := 0; o.skipRows != nil && n < *o.skipRows && at < len(t.data); n++ {
			if at, err = t.nextLine(at); err != nil {
				at = len(t.data) // The sample will ask for more.
			}
		}
		candidates := separators
		if m := sepLine.FindSubmatch(t.data[at:]); m != nil {
			at, candidates = at+len(m[0]), []string{string(m[1])}
		}
		if f.sep != "" {
			candidates = []string{f.sep}
		}
		s := bestSample(sample{tokenizer: t, withEmpty: isPart && !o.hasHeader}, at, candidates, o.hasHeader && o.skipRows == nil)
		switch {
		case len(s.records) < 2 && errors.Is(s.err, errMore) && size < maxRecordBytes:
			continue
		case len(s.records) == 0 && s.err != nil:
			return f.malformed(int64(s.failed.to), len(s.failed.cells), s.err)
		case len(s.records) == 0:
			f.start = f.Size()
			return nil
		}
		f.sep, f.layout = s.sep, s.layout(at, o.hasHeader)
		f.keepsEmptyRows = len(f.names) == 1 || isPart
		if zero := bytes.IndexByte(t.data[:f.start], 0); zero >= 0 {
			return f.malformed(int64(zero), -1, textfile.ErrEncoding)
		}
		return f.CheckUTF8(t.data[:f.start], 0)
	}
}

// bestSample picks the separator under which rows are as wide as the header.
func bestSample(head sample, at int, candidates []string, mayHaveTitle bool) sample {
	var best sample
	var bestRank []int
	doubtful := 0
	for _, head.sep = range candidates {
		s := head.take(at)
		if mayHaveTitle {
			s.passTitle()
			doubtful = max(doubtful, s.doubtful)
		}
		if len(candidates) == 1 {
			return s
		}
		if rank := s.rank(); slices.Compare(rank, bestRank) > 0 {
			best, bestRank = s, rank
		}
	}
	if bestRank == nil {
		head.sep, head.doubtful = "", doubtful
		return head.take(at)
	}
	return best
}

// take returns a copy of s with the records from a position on.
func (s sample) take(at int) sample {
	t := &s.tokenizer
	for gap := false; len(s.records) < sampleRecords && (at < len(t.data) || !t.atEnd); {
		r := record{from: at, afterGap: gap}
		if r.cells, r.to, s.err = t.record(nil, at); s.err != nil {
			s.failed = r
			break
		}
		if gap, at = len(r.cells) == 0 || !s.withEmpty && t.isEmpty(r.cells), r.to; !gap {
			s.records = append(s.records, r)
		}
	}
	return s
}

// filled returns the number of a record's cells up to the last that has text.
func (s *sample) filled(r record) int {
	n := len(r.cells)
	for n > 0 && len(valuetext.Trim(s.text(r.cells[n-1]))) == 0 {
		n--
	}
	return n
}

func isNumber(text []byte) bool {
	var g guess
	g.addNumber(valuetext.Trim(text))
	return g.excluded&isAnyNumber != isAnyNumber
}

func (s *sample) agrees(r record, header int) bool {
	h := s.records[header]
	return len(r.cells) >= s.filled(h) && s.filled(r) <= len(h.cells)
}

// agreeing counts the records after a header that are as wide.
func (s *sample) agreeing(header int) (n int) {
	for _, r := range s.records[header+1:] {
		n += vector.Bit(s.agrees(r, header))
	}
	return n
}

// rank is nil if the separator does not split the header. A greater rank is better.
func (s *sample) rank() []int {
	if len(s.records) == 0 || len(s.records[s.header].cells) < 2 {
		return nil
	}
	below := s.records[s.header+1:]
	total, agreeing := len(below)+vector.Bit(s.err != nil && !errors.Is(s.err, errMore)), s.agreeing(s.header)
	if total == 0 {
		return []int{1, -s.header, 100, -s.strayQuotes(), len(s.records[s.header].cells)}
	}
	plausible := 2*agreeing >= total && s.agrees(below[0], s.header)
	return []int{vector.Bit(plausible), -s.header, 100 * agreeing / total, -s.strayQuotes()}
}

// strayQuotes counts the quotes in unquoted cells. A wrong separator leaves them there, by cutting a quoted field apart.
func (s *sample) strayQuotes() (n int) {
	for _, r := range s.records {
		for _, c := range r.cells {
			if !s.isQuoted(c) {
				n += bytes.Count(s.text(c), []byte{s.quote})
			}
		}
	}
	return n
}

func (s *sample) layout(at int, hasHeader bool) layout {
	header := s.records[s.header]
	l := layout{start: int64(at), titles: s.header, names: make([]string, len(header.cells)), named: make([]bool, len(header.cells))}
	l.doubtfulTitles = s.doubtful
	l.rowBytes = int64((s.records[len(s.records)-1].to - header.from) / (len(s.records) - s.header))
	if hasHeader {
		l.start = int64(header.to)
	}
	spaced, count := 0, map[string]int{}
	for i, c := range header.cells {
		if hasHeader {
			l.names[i] = strings.TrimSpace(string(s.appendText(nil, c)))
			spaced += vector.Bit(i > 0 && !s.isQuoted(c) && bytes.HasPrefix(s.text(c), []byte(" ")))
		}
		if l.named[i] = l.names[i] != "" || !hasHeader; l.names[i] == "" {
			l.names[i] = "_c" + strconv.Itoa(i)
		}
		count[strings.ToLower(l.names[i])]++
	}
	l.padded = spaced > 0 && spaced == len(l.names)-1
	for i, name := range l.names {
		if count[strings.ToLower(name)] > 1 {
			l.names[i] += strconv.Itoa(i) // as Spark does
		}
	}
	return l
}
