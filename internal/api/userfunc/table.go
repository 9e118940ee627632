package userfunc

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// TableKind says which operation a table function serves.
type TableKind uint8

// The kinds: MapInBatches, ApplyInBatches, CoGroup and ApplyWithState.
const (
	MapKind TableKind = iota
	GroupKind
	CoGroupKind
	StateKind
)

func (k TableKind) tier() string { return [...]string{"map", "grouped", "cogrouped", "stateful"}[k] }

// tableBody is a function from the rows of a batch or group to rows.
type tableBody struct {
	*signature // without the key among its params
	fn         reflect.Value
	keyed      bool
	streams    bool
	// state is the S of ApplyWithState, which is not among the params either, and expiry the index of its field ExpiresAt.
	state  reflect.Type
	expiry []int
}

// Func names a table function, which gives it options.
func Func(name string, fn any) *Function {
	body, err := newTableBody(fn)
	return define(name, body, err, fn)
}

func newTableBody(fn any) (*tableBody, error) {
	s, err := signatureOf(fn)
	if err != nil {
		return nil, err
	}
	body := &tableBody{signature: s, fn: reflect.ValueOf(fn)}
	if body.keyed = len(s.params) > 1 && s.params[0] == reflect.TypeFor[[]any](); body.keyed {
		s.params = s.params[1:]
	}
	if err := body.takeState(); err != nil {
		return nil, err
	}
	body.streams = isStream(s)
	if !body.streams && (s.variadic || !isRows(s.result) || len(s.params) == 0 || slices.ContainsFunc(s.params, func(t reflect.Type) bool { return !isRows(t) })) {
		return nil, s.unlike("a function from a Frame, an arrow.RecordBatch or a slice of structs to one of those, " +
			"or func(iter.Seq[Frame], func(Frame) error) error")
	}
	return body, nil
}

func isRows(t reflect.Type) bool {
	f := formOf(t)
	return f == frameForm || f == recordForm || f == sliceForm && govalue.IsRecord(t.Elem())
}

func (*tableBody) arity() (int, int) { return 0, expr.Variadic }

func (*tableBody) bind(*Function, expr.Binder, []expr.Expr) (types.Type, expr.Impl, error) {
	return types.Void, nil, errs.New("", "it takes whole rows: pass it to ApplyInBatches, CoGroup or MapInBatches in place of calling it")
}

// Table returns fn, a Go function or the result of Func, as a table function. A bad fn or schema fails in Bind.
func Table(fn any, schema string, kind TableKind) *expr.TableFunction {
	f, ok := asFunction(reflect.ValueOf(fn))
	if !ok {
		f = Func(goName(fn), fn)
		f.unnamed = true
	}
	return &expr.TableFunction{Name: f.name, Code: f, Schema: schema, Bind: func(env *runenv.Env, inputs [][]types.Field, keys []types.Type) (*expr.BoundTableFunction, error) {
		if f.err != nil {
			return nil, f.err
		}
		bound, err := f.bindTable(env, schema, kind, inputs, keys)
		return bound, f.named(err)
	}}
}

// goName returns the name that the compiler gave fn: "main.normalize".
func goName(fn any) string {
	if isInterpreted(fn) {
		return "closure"
	}
	if v := reflect.ValueOf(fn); v.Kind() == reflect.Func && !v.IsNil() {
		return path.Base(runtime.FuncForPC(v.Pointer()).Name())
	}
	return fmt.Sprintf("%T", fn)
}

// table is a table function bound to its inputs.
type table struct {
	*tableBody
	zone    *time.Location
	keys    []types.Field
	inputs  [][]string // the names of each side's columns
	readers []rowsReader
	schema  []types.Field
	names   []string
	encode  govalue.RowsEncoder // of a slice that it returns
}

func (f *Function) bindTable(env *runenv.Env, schema string, kind TableKind, inputs [][]types.Field, keys []types.Type) (_ *expr.BoundTableFunction, err error) {
	if _, ok := f.body.(factoryBody); ok {
		return nil, errUnbound
	}
	body, ok := f.body.(*tableBody)
	switch {
	case !ok:
		return nil, errs.New("UNSUPPORTED_SIGNATURE", "it computes a column: a function of whole rows is a Go function or the result of groupby.Func")
	case kind == StateKind && (body.state == nil || body.streams):
		return nil, body.unlike("func(state *S, rows []In) []Out, where S is a struct")
	case kind != StateKind && body.state != nil:
		return nil, body.unlike("a function without a state, which only ApplyWithState keeps")
	case kind == MapKind && body.keyed:
		return nil, body.unlike("a function without a key, since MapInBatches has none")
	case kind == CoGroupKind && (body.streams || len(body.params) != 2):
		return nil, body.unlike("a function of the two sides of a key, each a Frame, an arrow.RecordBatch or a slice of structs")
	case kind != CoGroupKind && !body.streams && len(body.params) != 1:
		return nil, body.unlike("a function of one Frame, arrow.RecordBatch or slice of structs")
	}
	if err := f.refuseRowOptions(kind != MapKind && !body.streams); err != nil {
		return nil, err
	}
	t := &table{tableBody: body, zone: env.Zone}
	for i, key := range keys {
		t.keys = append(t.keys, types.Field{Name: fmt.Sprintf("key %d", i+1), Type: key})
	}
	for _, input := range inputs {
		t.inputs = append(t.inputs, types.Names(input))
	}
	if t.schema, err = f.tableSchema(env, body, schema); err != nil {
		return nil, err
	}
	t.names = types.Names(t.schema)
	if body.streams {
		newStream := func() (expr.Stream, error) {
			return (&streamer{table: t, caller: f.newCaller(env, kind.tier())}).stream, nil
		}
		return &expr.BoundTableFunction{Schema: t.schema, NewStream: newStream}, f.refuseRecovery("a function that streams")
	}
	if err := cmp.Or(f.checkTimeout(body.signature), t.compile(inputs)); err != nil {
		return nil, err
	}
	newApply := func() (expr.Apply, error) { return newApplier(t, f.newCaller(env, kind.tier())).apply, nil }
	return &expr.BoundTableFunction{
		Schema: t.schema, Reads: t.reads(), NewApply: newApply, Concurrency: cap(f.limit), RowsPerCall: f.rowsPerCall(env),
		State: t.stateFunction(func() *caller { return f.newCaller(env, kind.tier()) }),
	}, nil
}

func (f *Function) tableSchema(env *runenv.Env, body *tableBody, ddl string) ([]types.Field, error) {
	switch {
	case ddl != "":
		return types.ParseSchema(ddl)
	case f.returns != nil && f.returns.Kind == types.KindStruct:
		return f.returns.Fields, nil
	case formOf(body.result) == sliceForm:
		t, err := govalue.InferenceIn(env).TypeOf(body.result.Elem())
		return t.Fields, err
	}
	return nil, errs.New("UNSUPPORTED_SIGNATURE", "it needs a schema, since it does not return a slice of structs")
}

func (t *table) compile(inputs [][]types.Field) (err error) {
	t.readers = make([]rowsReader, len(inputs))
	for side, input := range inputs {
		if t.readers[side], err = newRowsReader(input, t.params[side], t.zone); err != nil {
			return fmt.Errorf("its input %s: %w", t.params[side], err)
		}
	}
	if formOf(t.result) == sliceForm {
		if t.encode, err = govalue.NewRowsEncoder(t.result.Elem(), t.schema); err != nil {
			return wrongResult(types.Struct(t.schema...), t.result, err)
		}
	}
	return nil
}

// reads returns the columns that the structs of each side have.
func (t *table) reads() (positions [][]int) {
	for side, param := range t.params {
		if formOf(param) != sliceForm {
			continue
		}
		if positions == nil {
			positions = make([][]int, len(t.params))
		}
		positions[side] = govalue.ColumnsOf(param.Elem(), t.inputs[side])
	}
	return positions
}

// rowsReader turns rows from to to of frozen columns into an argument.
type rowsReader func(columns []*vector.Vector, from, to int) (reflect.Value, error)

func newRowsReader(input []types.Field, param reflect.Type, zone *time.Location) (rowsReader, error) {
	switch formOf(param) {
	case frameForm:
		names := types.Names(input)
		return func(columns []*vector.Vector, from, to int) (reflect.Value, error) {
			return as(param, series.FrameOf(names, columns, from, to, zone)), nil
		}, nil
	case recordForm:
		schema := arrowconv.Schema(input, zone)
		return func(columns []*vector.Vector, from, to int) (reflect.Value, error) {
			record, err := arrowconv.RecordOf(schema, (&vector.Batch{Columns: columns}).Slice(from, to))
			return reflect.ValueOf(record), err
		}, nil
	}
	record := types.Struct(input...)
	read, err := newReader(record, param, zone)
	return func(columns []*vector.Vector, from, to int) (reflect.Value, error) {
		return read(govalue.Record(record, (&vector.Batch{Columns: columns}).Slice(from, to).Columns, to-from))
	}, err
}

// frameOf returns a result as a frame of the schema.
func (t *table) frameOf(result reflect.Value) (series.Frame, error) {
	switch {
	case t.encode != nil:
		b, err := t.encode(nil, govalue.SliceCells(result))
		if err != nil {
			return series.Frame{}, fatal{wrongResult(types.Struct(t.schema...), t.result, err)}
		}
		return series.FrameOf(t.names, b.Columns, 0, b.Rows, nil), nil
	case result.Kind() == reflect.Struct:
		return t.conform(from[series.Frame](result))
	case result.IsNil():
		return series.Frame{}, nil
	}
	frame := series.FromRecord(result.Interface().(arrow.RecordBatch))
	if frame.Err() != nil {
		return frame, fatal{frame.Err()}
	}
	return t.conform(frame)
}

// conform matches a frame's columns to the schema by name. A frame without columns or rows is any schema's.
func (t *table) conform(frame series.Frame) (series.Frame, error) {
	if frame.Err() != nil || len(frame.Names()) == 0 && frame.Len() == 0 {
		return frame, frame.Err()
	}
	fits := slices.Equal(frame.Names(), t.names)
	for c := 0; fits && c < len(t.schema); c++ {
		fits = frame.Column(c).Vector.Type.Equal(t.schema[c].Type)
	}
	if fits {
		return frame, nil
	}
	positions, err := govalue.MatchNames(t.names, frame.Names())
	columns := make([]*vector.Vector, len(positions))
	for c := 0; err == nil && c < len(columns); c++ {
		columns[c], err = govalue.Conform(frame.Vector(positions[c]), t.schema[c].Type, t.zone)
		err = govalue.InColumn(t.names[c], err)
	}
	if err != nil {
		return frame, fatal{wrongResult(types.Struct(t.schema...), frame.Struct().Vector().Type, err)}
	}
	return series.FrameOf(t.names, columns, 0, frame.Len(), nil), nil
}
