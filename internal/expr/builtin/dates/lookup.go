package dates

import (
	"strings"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// lookup remembers what a text argument, such as a pattern or a zone, stands for. It belongs to one worker.
type lookup[T any] struct {
	load  func(text string) (T, error)
	known map[string]*meaning[T]
	last  *meaning[T]
}

type meaning[T any] struct {
	text  string
	value T
	err   error
}

const maxKnown = 1024

func (l *lookup[T]) find(text string) *meaning[T] {
	if l.last == nil || l.last.text != text {
		l.turnTo(text)
	}
	return l.last
}

func (l *lookup[T]) turnTo(text string) {
	if l.last = l.known[text]; l.last != nil {
		return
	}
	if l.known == nil || len(l.known) == maxKnown {
		l.known = map[string]*meaning[T]{}
	}
	m := &meaning[T]{text: strings.Clone(text)}
	m.value, m.err = l.load(m.text)
	l.last, l.known[m.text] = m, m
}

// check returns the first error among the rows that count.
func (l *lookup[T]) check(c *expr.Context, texts *vector.Vector) error {
	for i := range c.Rows {
		if c.IsNull(i) {
			continue
		}
		if err := l.find(texts.Str(i)).err; err != nil || texts.IsConstant() {
			return err
		}
	}
	return nil
}

// looking returns a kernel whose function of a row gets the meaning of its text arguments, which are at the given
// positions, from get. A text without a meaning is an error, whatever the ANSI setting.
func looking[T any](b expr.Binder, args []expr.Expr, load func(string) (T, error), build func(get func(string) T) kit.Impl, positions ...int) kit.Impl {
	canFail := false
	for _, position := range positions {
		text, isConstant := kit.ConstantString(b, args[position])
		_, err := load(text)
		canFail = canFail || !isConstant || err != nil
	}
	return kit.PerWorker(func() kit.Impl {
		l := &lookup[T]{load: load}
		impl := build(func(text string) T { return l.find(text).value })
		compute := impl.Kernel
		impl.Kernel = func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			for _, position := range positions {
				if err := l.check(c, args[position]); err != nil {
					return nil, err
				}
			}
			return compute(c, args)
		}
		return impl.Failing(canFail)
	})
}
