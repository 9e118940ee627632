package aggregates

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var approximatePercentiles = []kit.Entry{{
	Usage: "percentile_approx(expr, percentage[, accuracy])", Aliases: []string{"approx_percentile"},
	Doc: "Returns a value whose rank is within 1/accuracy of the percentage, which is from 0 to 1 or an array of such. " +
		"Its memory is bounded. Over a window it is exact.",
	Params: kit.Params{measurable, percentagesParam, kit.Integral}, Defaults: []*expr.Literal{expr.Int(10000)},
	Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		wanted, err := readPercentages(b, args[1])
		if err != nil {
			return nil, err
		}
		accuracy, _ := kit.ConstantInt(b, args[2])
		if accuracy < 1 || accuracy > math.MaxInt32 {
			return nil, kit.Mismatch(b, "the accuracy must be a constant from 1 to %d", math.MaxInt32)
		}
		result, exact := wanted.resultOf(args[0].Type()), quantile{percentages: wanted, discrete: true}
		return callOf("percentile_approx", result, &expr.Aggregate{
			New: func() expr.Accumulator {
				return &summarizer{percentages: wanted, result: result, tolerance: 1 / float64(accuracy)}
			},
			// A summary for each of many frames would take more memory than the rows.
			NewReducer: reducing(result, func(r *reduction) error { return exact.reduce(r, expr.Int(1).Value.Repeat(0, r.Columns[0].Len)) }),
		}, args...), nil
	},
}}

// pendingLimit is how many values wait to be summarized. Below it, an answer does not depend on how the rows were divided.
const pendingLimit = 50000

// sample is a value whose rank exceeds the least possible rank of the sample before it by gap to gap+slack.
type sample struct {
	key        sortKey
	gap, slack int64
}

// summary is Greenwald and Khanna's, from "Space-efficient online computation of quantile summaries".
type summary struct {
	pending []sortKey
	samples []sample
	count   int64 // of the values in samples
}

func (s *summary) size() int64 {
	return int64(cap(s.pending)*8 + cap(s.samples)*int(unsafe.Sizeof(sample{})))
}

type summarizer struct {
	states[summary]
	percentages
	result    types.Type
	tolerance float64
	held      int64
	scratch   []sample
	arena     vector.Arena
}

func (a *summarizer) Size() int64 {
	return a.states.Size() + a.held + (&summary{samples: a.scratch}).size()
}

// slackOf returns the uncertainty that a rank among count values may have.
func (a *summarizer) slackOf(count int64) int64 { return int64(2 * a.tolerance * float64(count)) }

func (a *summarizer) add(s *summary, key sortKey) {
	a.held -= s.size()
	// Waiting for as many values as there are samples keeps the work for each value constant at any accuracy.
	if s.pending = append(s.pending, key); len(s.pending) >= max(pendingLimit, len(s.samples)) {
		samples, count := a.withPending(s)
		*s = summary{s.pending[:0], append(s.samples[:0], samples...), count}
	}
	a.held += s.size()
}

// withPending returns, in scratch space, the samples of all of s's values.
func (a *summarizer) withPending(s *summary) (samples []sample, count int64) {
	slices.Sort(s.pending)
	samples, old, count := a.scratch[:0], s.samples, s.count
	for i, key := range s.pending {
		for ; len(old) > 0 && old[0].key <= key; old = old[1:] {
			samples = append(samples, old[0])
		}
		count++
		inserted := sample{key: key, gap: 1}
		if isLast := len(old) == 0 && i == len(s.pending)-1; len(samples) > 0 && !isLast {
			inserted.slack = a.slackOf(count)
		}
		samples = append(samples, inserted)
	}
	a.scratch = append(samples, old...)
	return a.compress(a.scratch, count), count
}

// compress folds samples into their successors, as far as the tolerance allows. It keeps the first.
func (a *summarizer) compress(samples []sample, count int64) []sample {
	if len(samples) < 3 {
		return samples
	}
	limit, head := 2*a.tolerance*float64(count), len(samples)-1
	for i := head - 1; i > 0; i-- {
		if float64(samples[i].gap+samples[head].gap+samples[head].slack) < limit {
			samples[head].gap += samples[i].gap
		} else {
			head--
			samples[head] = samples[i]
		}
	}
	samples[head-1] = samples[0]
	return samples[head-1:]
}

func (a *summarizer) Update(groups []int32, args []*vector.Vector) error {
	a.arena.Reset()
	for i, value := range doubles(&a.arena, args[0]) {
		if !args[0].IsNull(i) {
			a.add(&a.of[groups[i]], keyOf(value))
		}
	}
	return nil
}

func (a *summarizer) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*summarizer).of
	for i, group := range groups {
		s, source := &a.of[group], &other[sources[i]]
		if source.count > 0 {
			a.held -= s.size()
			a.mergeSamples(s, source)
			a.held += s.size()
		}
		for _, key := range source.pending {
			a.add(s, key)
		}
	}
	return nil
}

// mergeSamples interleaves two summaries. A sample that lies among those of the other side takes on their uncertainty.
func (a *summarizer) mergeSamples(s, source *summary) {
	merged, left, right := a.scratch[:0], s.samples, source.samples
	var leftSlack, rightSlack int64
	for len(left) > 0 && len(right) > 0 {
		if l, r := left[0], right[0]; l.key < r.key {
			l.slack += leftSlack
			merged, left, rightSlack = append(merged, l), left[1:], a.slackOf(s.count)
		} else {
			r.slack += rightSlack
			merged, right, leftSlack = append(merged, r), right[1:], a.slackOf(source.count)
		}
	}
	a.scratch = append(append(merged, left...), right...)
	s.count += source.count
	s.samples = append(s.samples[:0], a.compress(a.scratch, s.count)...)
}

func (a *summarizer) Result(from, to int) (*vector.Vector, error) {
	out := vector.New(a.result, 0)
	for group := from; group < to; group++ {
		samples, count := a.withPending(&a.of[group])
		a.appendResult(out, count, func(share float64) float64 { return a.query(samples, count, share).key.double() })
	}
	return out, nil
}

// query returns the first sample whose possible ranks are all near the wanted one.
func (a *summarizer) query(samples []sample, count int64, share float64) sample {
	if share <= a.tolerance {
		return samples[0]
	}
	if share < 1-a.tolerance {
		var margin, least int64
		for _, s := range samples {
			margin = max(margin, (s.gap+s.slack)/2)
		}
		rank := int64(math.Ceil(share * float64(count)))
		for _, s := range samples {
			if least += s.gap; least+s.slack-margin <= rank && rank <= least+margin {
				return s
			}
		}
	}
	return samples[len(samples)-1]
}
