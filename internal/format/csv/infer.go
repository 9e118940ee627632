package csv

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/types"
)

const inferenceBlock = 1024 // rows

// infer finds the table's columns, and their types from all the data.
func (t *table) infer() error {
	for _, f := range t.files {
		for i, position := range files.Match(f.names, types.Names(t.fields)) {
			if position < 0 {
				t.fields = append(t.fields, types.Field{Name: f.names[i]})
			}
		}
	}
	if t.fields == nil {
		return errs.New("UNABLE_TO_INFER_SCHEMA", "%s is empty, so it has no columns: give the option Schema", t.files[0].listed.Path)
	}
	t.matchByName()
	guesses, skipped, err := t.survey(t.morsels, false)
	if err != nil {
		return err
	}
	path := t.files[0].listed.Path
	if skipped > 0 {
		t.env.Logger.Warn("CSV rows without any value are skipped", "file", path, "rows", skipped)
	}
	all := t.fields
	t.fields = nil
	for i, v := range t.decide(guesses) {
		named := slices.ContainsFunc(t.files, func(f *file) bool { return f.positions[i] >= 0 && f.named[f.positions[i]] })
		if !named && guesses[i].seen == 0 {
			continue // Spreadsheets save empty columns beside a table.
		}
		if v.doubt != "" {
			t.env.Logger.Warn("a CSV column is ambiguous: "+v.doubt, "file", path, "column", all[i].Name)
		}
		t.fields, t.spellings = append(t.fields, types.Field{Name: all[i].Name, Type: v.Type}), append(t.spellings, v.spelling)
	}
	t.matchByName()
	return nil
}

// inferSpellings finds how the columns of a given schema are written, from the first rows.
func (t *table) inferSpellings() error {
	guesses, _, err := t.survey(t.morsels[:min(len(t.morsels), 1)], true)
	if err != nil {
		return err
	}
	for _, v := range t.decide(guesses) {
		t.spellings = append(t.spellings, v.spelling)
	}
	return nil
}

func (t *table) decide(guesses []guess) []verdict {
	var proven [len(decimalMarks)]bool
	for _, g := range guesses {
		if i := g.provenMark(); i >= 0 {
			proven[i] = true
		}
	}
	usual, sep := -1, ""
	if proven[0] != proven[1] {
		usual = slices.Index(proven[:], true)
	}
	if len(t.morsels) > 0 {
		sep = t.morsels[0].file.sep
	}
	verdicts := make([]verdict, len(guesses))
	for i, g := range guesses {
		verdicts[i] = g.decide(usual, sep)
	}
	return verdicts
}

// survey looks at morsels in parallel, or only at the first block of each. Of several faults it reports the first,
// since a stray quote makes nonsense of what follows.
func (t *table) survey(morsels []morsel, headOnly bool) (guesses []guess, skipped int, err error) {
	guesses = make([]guess, len(t.fields))
	var mutex sync.Mutex
	var fault error
	faulty := len(morsels)
	err = t.env.Parallel(len(morsels), func() (func(int) error, error) {
		s := surveyor{parser: newParser(t.env), guesses: make([]guess, len(t.fields))}
		stop := len(morsels)
		return func(task int) error {
			if task > stop {
				return nil
			}
			err := s.survey(morsels[task].file, morsels[task].chunk, headOnly)
			mutex.Lock()
			defer mutex.Unlock()
			if err != nil && task < faulty {
				fault, faulty = err, task
			}
			for i, g := range s.guesses {
				guesses[i].merge(g)
			}
			stop, skipped = faulty, skipped+s.rows.skipped
			return nil
		}, nil
	})
	return guesses, skipped, cmp.Or(err, fault)
}

type surveyor struct {
	*parser
	rows    rows
	guesses []guess
}

func (s *surveyor) survey(f *file, chunk int, headOnly bool) error {
	if err := s.rows.open(f, chunk); err != nil {
		return err
	}
	for {
		if err := s.rows.next(inferenceBlock); err != nil {
			return err
		}
		for i, position := range f.positions {
			if position >= 0 {
				s.guesses[i].addColumn(&s.rows, position, s.parser)
			}
		}
		if s.rows.count < inferenceBlock || headOnly {
			return nil
		}
	}
}
