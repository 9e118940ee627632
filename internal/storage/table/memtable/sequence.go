package memtable

import (
	"reflect"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

const (
	// firstRows is the size of a sequence's first batch. They double from there, so that a limit asks for few rows.
	firstRows = 8
	// guessedRows is large, so that a join rather holds its other side.
	guessedRows = 1 << 24
)

var errorType = reflect.TypeFor[error]()

// sequence is a source that ranges over an iterator of structs.
type sequence struct {
	records
	seq reflect.Value
	// item is what it yields.
	item reflect.Type
}

// Sequence returns a source of an iter.Seq[T] or an iter.Seq2[T, error].
func Sequence(seq any, inference govalue.Inference) (datasource.Source, error) {
	v := reflect.ValueOf(seq)
	if v.Kind() != reflect.Func || v.IsNil() || !yieldsRecords(v.Type()) {
		return nil, errs.New("DATATYPE_MISMATCH",
			"FromSeq takes an iter.Seq[T] or iter.Seq2[T, error] of structs that is not nil, but got %T", seq)
	}
	item := v.Type().In(0).In(0)
	r, err := recordsOf(item, inference)
	return &sequence{records: r, seq: v, item: item}, err
}

func yieldsRecords(t reflect.Type) bool {
	return (t.CanSeq() || t.CanSeq2() && t.In(0).In(1) == errorType) && govalue.IsRecord(t.In(0).In(0))
}

func (*sequence) String() string { return "Sequence" }

// SinglePass implements datasource.SinglePass.
func (*sequence) SinglePass() {}

func (s *sequence) Open(env *runenv.Env) (datasource.Table, error) {
	return &sequenceScan{sequence: s, env: env}, nil
}

// sequenceScan is both the table and, once it has its columns, a scan of it.
type sequenceScan struct {
	*sequence
	env     *runenv.Env
	columns []int
}

func (s *sequenceScan) Schema() []types.Field { return s.schema }

func (s *sequenceScan) Estimate(columns []int) (rows, bytes int64) {
	return guessedRows, guessedRows * 8 * int64(len(columns))
}

func (s *sequenceScan) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	return &sequenceScan{s.sequence, s.env, columns}, nil
}

func (*sequenceScan) Morsels() int { return 1 }

func (s *sequenceScan) NewReader() datasource.Reader {
	return func(_ int, emit expr.Emit) error {
		r := &sequenceReader{sequenceScan: s, emit: emit, wanted: min(firstRows, s.env.BatchRows)}
		r.room = 1
		if !govalue.PointsToMutable(s.record) {
			r.room = s.env.BatchRows
		}
		r.items = reflect.MakeSlice(reflect.SliceOf(s.record), r.room, r.room)
		r.rows.Reset(lo.Map(s.columns, func(c, _ int) types.Type { return s.schema[c].Type }), 0)
		return r.read()
	}
}

// sequenceReader is one pass over a sequence.
type sequenceReader struct {
	*sequenceScan
	emit expr.Emit
	// items has room for the structs that wait to be encoded. Those that point to memory cannot wait, as the sequence may
	// reuse it.
	items         reflect.Value
	waiting, room int
	rows          vector.Builder
	bytes         int64
	wanted        int
	arena         vector.Arena
	// err is why the sequence was told to stop.
	err error
}

func (r *sequenceReader) read() error {
	answers := map[bool][]reflect.Value{true: {reflect.ValueOf(true)}, false: {reflect.ValueOf(false)}}
	yield := reflect.MakeFunc(r.seq.Type().In(0), func(args []reflect.Value) []reflect.Value {
		if r.err == nil {
			r.err = r.take(args)
		}
		return answers[r.err == nil]
	})
	r.rangeOver(yield)
	if r.err != nil {
		return r.err
	}
	return r.flush()
}

func (r *sequenceReader) rangeOver(yield reflect.Value) {
	defer func() {
		if cause := recover(); cause != nil {
			r.err = errs.WithStack(errs.New("", "the sequence given to FromSeq panicked: %v", cause))
		}
	}()
	r.seq.Call([]reflect.Value{yield})
}

// take returns the engine's panics too, so that they do not pass through the sequence.
func (r *sequenceReader) take(args []reflect.Value) (err error) {
	defer errs.Recover(&err)
	item := reflect.Indirect(args[0])
	switch {
	case len(args) == 2 && !args[1].IsNil():
		cause, _ := reflect.TypeAssert[error](args[1])
		return errs.New("", "the sequence given to FromSeq failed: %w", cause)
	case !item.IsValid():
		return errs.New("NOT_NULL_ASSERT_VIOLATION", "the sequence given to FromSeq has a nil %s, which is not a row", r.item)
	case r.env.Stopped():
		return r.env.Err()
	}
	r.items.Index(r.waiting).Set(item)
	r.waiting++
	switch {
	case r.rows.Rows+r.waiting == r.wanted || r.bytes >= r.env.BatchBytes:
		return r.flush()
	case r.waiting == r.room:
		return r.encodeWaiting()
	}
	return nil
}

func (r *sequenceReader) encodeWaiting() error {
	r.arena.Reset()
	b, err := r.encode(&r.arena, govalue.SliceCells(r.items.Slice(0, r.waiting)))
	if err != nil {
		return err
	}
	r.rows.Add(b.Pick(r.columns), 0, b.Rows)
	r.bytes += b.Size()
	r.waiting = 0
	return nil
}

// flush emits the rows so far, and sizes the next batch by them.
func (r *sequenceReader) flush() error {
	if err := r.encodeWaiting(); err != nil || r.rows.Rows == 0 {
		return err
	}
	b := r.rows.Batch()
	fitting := int64(b.Rows) * r.env.BatchBytes / max(r.bytes, 1)
	r.wanted = int(max(1, min(fitting, int64(2*b.Rows), int64(r.env.BatchRows))))
	r.bytes = 0
	defer r.rows.Reset(vector.Types(b.Columns), r.wanted)
	return datasource.EmitInPieces(r.env, b, r.emit)
}
