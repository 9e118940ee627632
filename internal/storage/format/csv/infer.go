package csv

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// The size of the blocks in which types are inferred does not go by the memory limit, since the types must not. A
// schema's spellings come from one block, which may be larger.
const (
	inferenceRows                  = 1024
	inferenceBytes, headBlockBytes = 1 << 20, 8 << 20
)

var totalLabel = regexp.MustCompile(`(?i)^\s*(grand )?(totals?|sum):?\s*$`)

// infer finds the table's columns, and their types from all the data.
func (t *table) infer() error {
	for _, f := range t.files {
		for i, position := range fileschema.Match(f.names, types.Names(t.fields)) {
			if position < 0 {
				t.fields = append(t.fields, types.Field{Name: f.names[i]})
			}
		}
	}
	if t.fields == nil {
		return errs.New("UNABLE_TO_INFER_SCHEMA", "%s is empty, so it has no columns: give the option Schema", t.files[0].Listed.Path)
	}
	t.matchByName()
	found, err := t.survey(t.morsels, false)
	if err != nil {
		return err
	}
	path, guesses := t.files[0].Listed.Path, found.guesses
	if found.skipped > 0 {
		t.env.Logger.Warn("CSV rows without any value are skipped", "file", path, "rows", found.skipped)
	}
	if found.total != "" {
		t.env.Logger.Warn("the last CSV row looks like a total, but is read as data: filter it out", "file", found.total)
	}
	all := t.fields
	t.fields = nil
	for i, v := range t.decide(guesses) {
		named := slices.ContainsFunc(t.files, func(f *file) bool { return f.positions[i] >= 0 && f.named[f.positions[i]] })
		if !named && guesses[i].seen == 0 {
			continue // Spreadsheets save empty columns beside a table.
		}
		t.warn(v, all[i].Name)
		t.fields, t.spellings = append(t.fields, types.Field{Name: all[i].Name, Type: v.Type}), append(t.spellings, v.spelling)
	}
	if found.ragged > 0 && t.Mode == textfile.Permissive && textfile.CorruptPosition(t.fields) < 0 {
		t.fields, t.spellings = append(t.fields, types.Field{Name: textfile.CorruptColumn, Type: types.String}), append(t.spellings, spelling{})
	}
	t.matchByName()
	return nil
}

func (t *table) warn(v verdict, column string) {
	if v.doubt != "" {
		t.env.Logger.Warn("a CSV column is ambiguous: "+v.doubt, "file", t.files[0].Listed.Path, "column", column)
	}
}

// inferSpellings finds how the columns of a given schema are written, from the first rows.
func (t *table) inferSpellings(warns bool) error {
	found, err := t.survey(t.morsels[:min(len(t.morsels), 1)], true)
	if err != nil {
		return err
	}
	usual := t.usualMark(found.guesses)
	for i, v := range t.decide(found.guesses) {
		switch field := t.fields[i]; {
		case field.Type.Kind == types.KindDate:
			v.byPattern = t.Date != nil
		case field.Type.IsDatetime():
			v.byPattern = t.Timestamp != nil
		case t.decimalMark != 0:
			v.mark = t.decimalMark
		case usual > 0 && found.guesses[i].numerals == [2]numeral{}:
			v.mark = decimalMarks[usual] // Its first fraction may come later.
		case warns && field.Type.IsNumeric() && v.IsNumeric():
			t.warn(v, field.Name)
		}
		t.spellings = append(t.spellings, v.spelling)
	}
	return nil
}

// usualMark returns the position of the decimal mark that was given, or on which the columns agree, or -1.
func (t *table) usualMark(guesses []guess) int {
	if t.decimalMark != 0 {
		return slices.Index(decimalMarks[:], t.decimalMark)
	}
	var proven [len(decimalMarks)]bool
	for column, g := range guesses {
		mark := g.provenMark()
		switch {
		case mark < 0:
		case t.Declared != nil:
			proven[mark] = proven[mark] || t.fields[column].Type.IsNumeric()
		case mark == comma && t.separator() == "," && g.numerals[comma]&hasMarkGroup == 0:
			// Those who write decimal commas seldom put commas between fields, and "2,3" is as likely to be a list.
		default:
			proven[mark] = true
		}
	}
	if proven[point] == proven[comma] {
		return -1
	}
	return slices.Index(proven[:], true)
}

// separator returns that of the first file with rows.
func (t *table) separator() string {
	if len(t.morsels) == 0 {
		return ""
	}
	return t.morsels[0].file.sep
}

func (t *table) decide(guesses []guess) []verdict {
	usual, sep := t.usualMark(guesses), t.separator()
	verdicts := make([]verdict, len(guesses))
	for i, g := range guesses {
		verdicts[i] = g.decide(usual, sep)
	}
	return verdicts
}

// findings are what a survey has seen.
type findings struct {
	guesses         []guess
	skipped, ragged int    // rows
	total           string // a file whose last row may be one
}

// newFindings starts from what the options rule out.
func (t *table) newFindings() findings {
	var g guess
	for reading, excluded := range map[readings]bool{
		isPointNumber: t.decimalMark == ',', isCommaNumber: t.decimalMark == '.', isPatternDate: t.Date == nil, isPatternTimestamp: t.Timestamp == nil,
	} {
		if excluded {
			g.excluded |= reading
		}
	}
	return findings{guesses: slices.Repeat([]guess{g}, len(t.fields))}
}

// survey looks at morsels in parallel, or only at the first block of each.
func (t *table) survey(morsels []morsel, headOnly bool) (findings, error) {
	gate := textfile.NewGate(t.env)
	surveyors, err := textfile.Survey(t.env, len(morsels),
		func() *surveyor { return &surveyor{findings: t.newFindings(), parser: t.newParser(), fields: t.fields} },
		func(s *surveyor, i int) error {
			s.rows.window.Enter(gate, i)
			defer s.rows.leave()
			return s.survey(t.env, morsels[i], headOnly)
		})
	all := t.newFindings()
	for _, s := range surveyors {
		for i, g := range s.guesses {
			all.guesses[i].merge(g)
		}
		all.skipped, all.ragged, all.total = all.skipped+s.rows.skipped, all.ragged+s.ragged, max(all.total, s.total)
	}
	return all, err
}

type surveyor struct {
	findings
	parser *parser
	fields []types.Field // void unless they were given
	rows   rows
}

func (s *surveyor) survey(env *runenv.Env, m morsel, headOnly bool) error {
	if err := s.rows.open(m.file, m.chunk); err != nil {
		return err
	}
	defer func() { s.ragged += s.rows.faults.Rows }()
	blockBytes := int64(inferenceBytes)
	if headOnly {
		blockBytes = headBlockBytes
	}
	for {
		if err := cmp.Or(env.Err(), s.rows.next(inferenceRows, blockBytes)); err != nil {
			return err
		}
		for i, position := range m.file.positions {
			if position < 0 {
				continue
			}
			s.rows.blankNulls(position, false)
			if t := s.fields[i].Type; t.IsNumeric() || t.IsDatetime() {
				s.guesses[i].addDeclared(&s.rows, position, s.parser, t)
			} else {
				s.guesses[i].addColumn(&s.rows, position, s.parser)
			}
		}
		if s.rows.count == 0 || headOnly {
			return nil
		}
		if r := &s.rows; r.start+int64(r.at) == m.file.Size() && r.count > 1 && totalLabel.Match(r.text(r.cell(r.count-1, 0))) && !totalLabel.Match(r.text(r.cell(0, 0))) {
			s.total = m.file.Listed.Path
		}
	}
}
