package jsonfn

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// readRecord appends a text to out as one row, and reports whether it was well formed and suited the type.
type readRecord func(out *vector.Vector, text []byte) bool

// bindRecords binds a function that reads each text as a value of a type, and deals with bad ones as the options say.
// newReader gets the type without the field for corrupt records.
func bindRecords(o *options, args []expr.Expr, t types.Type, newReader func(types.Type) readRecord) (expr.Expr, error) {
	mode, corruptName := strings.ToUpper(o.text("mode", "PERMISSIVE")), o.text("columnNameOfCorruptRecord", "_corrupt_record")
	if err := o.check(); err != nil {
		return nil, err
	}
	if mode != "PERMISSIVE" && mode != "FAILFAST" {
		return nil, errs.New("PARSE_MODE_UNSUPPORTED", "the mode of `%s` must be PERMISSIVE or FAILFAST, not %s", o.b.Name(), mode)
	}
	r := records{parsed: t, corrupt: -1, failFast: mode == "FAILFAST"}
	if i := slices.Index(types.Names(t.Fields), corruptName); i >= 0 && t.Kind == types.KindStruct {
		if t.Fields[i].Type.Kind != types.KindString {
			return nil, errs.New("INVALID_CORRUPT_RECORD_TYPE", "`%s` holds corrupt records, so it must be STRING, not %s", corruptName, t.Fields[i].Type.SQL())
		}
		r.corrupt, r.parsed.Fields = i, slices.Concat(t.Fields[:i], t.Fields[i+1:])
	}
	return kit.Call(o.b.Name(), t, kit.PerWorker(func() kit.Impl {
		own := r
		own.read = newReader(r.parsed)
		return kit.Kernel(expr.MaskNulls, own.kernel).Failing(r.failFast)
	}), args...), nil
}

type records struct {
	parsed   types.Type
	corrupt  int // the position of the field for corrupt records, or -1
	failFast bool
	read     readRecord
}

func (r *records) kernel(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	texts, out, good := c.Arena.Flatten(args[0]), c.Arena.New(r.parsed, 0), c.Arena.Marks(c.Rows)
	for row := range good {
		if c.IsNull(row) {
			out.AppendNull()
			continue
		}
		switch good[row] = r.read(out, texts.Bytes(row)); {
		case good[row]:
		case r.failFast:
			return nil, errs.New("MALFORMED_RECORD_IN_PARSING", "%s is malformed or does not suit %s. The mode PERMISSIVE gives null instead",
				kit.Quote(texts, row), r.parsed.SQL())
		case r.parsed.Kind == types.KindStruct && out.IsNull(row):
			out.Nulls[row] = false // A bad record is a struct of nulls.
		}
	}
	if r.corrupt >= 0 {
		out.Type, out.Children = c.Type, slices.Insert(out.Children, r.corrupt, texts.WithNulls(c.Arena, good))
	}
	return out, nil
}

// writeRecord appends a row of v as text.
type writeRecord func(dst []byte, v *vector.Vector, row int) []byte

// bindWriter binds a function that writes its first argument as text.
func bindWriter(o *options, args []expr.Expr, newWriter func() writeRecord) (expr.Expr, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	return kit.Call(o.b.Name(), types.String, kit.PerWorker(func() kit.Impl {
		write := newWriter()
		return kit.TextRows(func(_ *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
			return func(dst []byte, row int) ([]byte, bool) { return write(dst, args[0], row), true }
		}, nil)
	}), args...), nil
}
