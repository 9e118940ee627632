package json

import (
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// pollBytes of text are read between looks at whether the action must stop.
const pollBytes = 64 << 10

// infer finds the table's columns from all the data.
func (t *table) infer() error {
	var mutex sync.Mutex
	var root shape
	var count int
	collect := func(s *surveyor) {
		mutex.Lock()
		defer mutex.Unlock()
		if count <= maxFields {
			root.merge(&s.root, &count)
		}
		s.root, s.fields = shape{}, 0
	}
	gate := textfile.NewGate(t.env)
	surveyors, err := textfile.Survey(t.env, len(t.morsels),
		func() *surveyor {
			return &surveyor{Reading: t.Reading, env: t.env, times: datepattern.NewParser(t.env.Zone)}
		},
		func(s *surveyor, i int) error {
			s.window.Enter(gate, i)
			defer s.leave()
			err := s.survey(t.morsels[i])
			if !format.MayKeep(t.env, fieldBytes*int64(s.fields)) {
				collect(s)
			}
			return err
		})
	if err != nil {
		return err
	}
	for _, s := range surveyors {
		collect(s)
	}
	path := t.files[0].Listed.Path
	if count > maxFields {
		return t.files[0].Listed.Failed(errFields)
	}
	keyed, ok := inference.Finish(types.Struct(root.fields("", func(column, doubt string) {
		t.env.Logger.Warn("a JSON column is in doubt: "+doubt, "file", path, "column", column)
	})...))
	if !ok {
		return errs.New("UNABLE_TO_INFER_SCHEMA", "%s has no object with a key to take the columns from: give the option Schema", path)
	}
	t.columns = columns{fields: withUsableNames(keyed).Fields, keyed: keyed}
	return nil
}

// surveyor finds the shape of records for one worker.
type surveyor struct {
	records
	textfile.Reading
	env     *runenv.Env
	times   *datepattern.Parser
	root    shape
	fields  int
	stopped error // what ended the wait for memory
}

func (s *surveyor) survey(m morsel) error {
	if err := s.open(m.file, m.chunk); err != nil {
		return err
	}
	for polled := 0; s.next(); {
		if s.at-polled > pollBytes {
			if err := s.env.Err(); err != nil {
				return err
			}
			polled = s.at
		}
		isRow := s.peek(s.at) == '{'
		if !isRow || s.Mode != textfile.FailFast {
			s.at = s.skip(s.at) // A malformed record must leave no trace.
		}
		if isRow && s.err == nil {
			if s.at = s.object(&s.root, s.start); s.err == nil {
				continue
			}
		}
		if s.stopped != nil {
			return m.file.Listed.Failed(s.stopped)
		}
		if s.err == nil && s.Mode == textfile.FailFast {
			return s.faultAt(s.start, errNoObject)()
		}
		if s.err != nil && s.Mode != textfile.FailFast && s.canResume() {
			s.resume()
		}
		if s.err != nil {
			return s.fault()()
		}
		if s.Mode == textfile.Permissive {
			s.root.spelling(textfile.CorruptColumn, &s.fields).seen |= sawString | sawNoDate | sawNoTimestamp
		}
	}
	return nil
}

func (s *surveyor) value(of *shape, at int) int {
	switch c := s.peek(at); {
	case s.isQuote(c):
		text, end := s.text(at)
		if len(text) > 0 && of.seen&(sawNoDate|sawNoTimestamp) != sawNoDate|sawNoTimestamp {
			of.seen |= sawString | s.unless(s.Date, text, sawNoDate) | s.unless(s.Timestamp, text, sawNoTimestamp)
		}
		return end
	case c == '{':
		return s.object(of, at)
	case c == '[':
		element := of.elements()
		var more bool
		for at, more = s.enter(at, ']'); more; at, more = s.more(at, ']') {
			at = s.value(element, at)
		}
		return at
	}
	const exactDigits = 15
	kind, end := s.word(at)
	if kind == wordInteger && end-at > exactDigits {
		of.seen |= sawManyDigits
		if t := inference.NumberType(s.data[at:end]); t.Kind != types.KindLong {
			of.huge = jsonvalue.Merge(of.huge, t)
			return end
		}
	}
	of.seen |= wordEvidence[kind]
	return end
}

var wordEvidence = [...]evidence{wordBoolean: sawBoolean, wordInteger: sawLong, wordFloat: sawDouble, wordSpecial: sawDouble}

// unless returns e, unless there is a pattern and it reads text.
func (s *surveyor) unless(pattern *datepattern.Pattern, text []byte, e evidence) evidence {
	if pattern != nil {
		if _, ok := s.times.Parse(pattern, text); ok {
			return 0
		}
	}
	return e
}

// spelling returns the shape for a key that is met for the first time, and counts its memory.
func (s *surveyor) spelling(of *shape, name string) *spelling {
	const betweenCounts = 1024
	found := of.spelling(name, &s.fields)
	if s.fields%betweenCounts == 0 {
		if s.stopped = s.window.HoldBeside(fieldBytes * int64(s.fields)); s.stopped != nil {
			s.fail(s.start, s.stopped)
		}
	}
	return found
}

func (s *surveyor) object(of *shape, at int) int {
	if of.objects++; of.objects == 1 {
		of.seen |= sawObject
		of.keys.meaning = func(name string) *spelling { return s.spelling(of, name) }
	}
	k := &of.keys.start
	var more bool
	for at, more = s.enter(at, '}'); more; at, more = s.more(at, '}') {
		if k, at = of.keys.read(&s.scanner, at, k); k == nil {
			break
		}
		switch field := k.meaning; {
		case s.fields > maxFields:
			return s.fail(at, errFields)
		case field.lastObject == of.objects:
			field.seen |= sawTwice
		case field.member.lastObject == of.objects:
			field.member.together = true
		}
		k.meaning.lastObject, k.meaning.member.lastObject = of.objects, of.objects
		at = s.value(&k.meaning.shape, at)
	}
	return at
}
