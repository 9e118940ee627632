package jsonfn

import (
	"math"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/avrovalue"
)

// AvroFunctions returns the registry entries for Avro.
func AvroFunctions() []*expr.Function { return kit.Functions(avroEntries) }

var avroEntries = []kit.Entry{
	{
		Usage: "from_avro(data, schema[, options])", Params: kit.Params{kit.Binary, document, kit.Any}, Optional: 1,
		Doc: "Reads one value in Avro's binary encoding, which was written with a schema in JSON. " +
			"The option avroSchema is another schema to read it as. A malformed value is an error, unless the option mode is " +
			"PERMISSIVE: then it is null, or a struct of nulls.",
		Bind: bindFromAvro, Display: firstArgument,
	},
	{
		Usage: "to_avro(value[, schema])", Params: kit.Params{kit.Any, document}, Optional: 1,
		Doc: "Writes a value in Avro's binary encoding, with a schema in JSON. " +
			"Without one, whatever may be null is written as a union of its type and then null.",
		Bind: bindToAvro, Display: firstArgument,
	},
	{
		Usage: "schema_of_avro(schema[, options])", Params: kit.Params{document, kit.Any}, Optional: 1,
		Doc:  "The type that from_avro gives for a constant schema in JSON and the same options, in DDL.",
		Bind: bindSchemaOfAvro, Display: firstArgument,
	},
}

// avroReading is the arguments of from_avro after the first.
type avroReading struct {
	writer, reader *avrovalue.Schema
	isPermissive   bool
}

func newAvroReading(b expr.Binder, args []expr.Expr) (r avroReading, err error) {
	text, isConstant := kit.ConstantString(b, args[0])
	if !isConstant {
		return r, kit.Mismatch(b, "the schema must be a constant string, and not null")
	}
	if len(args) > 1 && args[1].Type().Kind == types.KindVoid {
		args = args[:1]
	}
	o := newOptions(b, args[1:])
	mode, evolved := strings.ToUpper(o.text("mode", "FAILFAST")), o.text("avroSchema", text)
	if r.isPermissive = mode == "PERMISSIVE"; !r.isPermissive && mode != "FAILFAST" {
		o.keep(errs.New("PARSE_MODE_UNSUPPORTED", "`%s` has no mode %s: use FAILFAST or PERMISSIVE", b.Name(), mode))
	}
	if err := o.check(); err != nil {
		return r, err
	}
	if r.writer, err = avrovalue.ParseStored(text); err != nil || evolved == text {
		r.reader = r.writer
		return r, err
	}
	r.reader, err = avrovalue.Parse(evolved)
	return r, err
}

func bindSchemaOfAvro(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	r, err := newAvroReading(b, args)
	switch {
	case err != nil:
		return nil, err
	case r.isPermissive:
		return expr.String(r.reader.Type.DDL()), nil
	}
	return expr.String(r.reader.Declared().DDL()), nil
}

func bindFromAvro(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	r, err := newAvroReading(b, args[1:])
	if err != nil {
		return nil, err
	}
	decoder, err := avrovalue.NewDecoder(r.writer, r.reader)
	if err != nil {
		return nil, err
	}
	const leastRoom = 32 << 20
	room := min(max(b.Env().MemoryLimit/2, leastRoom), math.MaxInt32)
	return kit.Call(b.Name(), decoder.Type, kit.PerWorker(func() kit.Impl {
		in := &avrovalue.Input{Room: room}
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
			in.Reset(args[0].Bytes(row))
			decoder.Decode(in, out)
			return r.settle(out, in.Err())
		}).Failing(true)
	}), args...), nil
}

// settle deals with the last row of out, if reading it failed.
func (r avroReading) settle(out *vector.Vector, err error) error {
	switch {
	case err == nil || errs.ClassOf(err) != "":
		return err
	case !r.isPermissive:
		return errs.New("MALFORMED_AVRO_MESSAGE",
			"a value does not fit its Avro schema: %w. To get null for it, set the option mode to PERMISSIVE", err)
	case out.Type.Kind != types.KindStruct:
		out.SetNull(out.Len - 1)
		return nil
	}
	out.NullMarks()[out.Len-1] = false
	for _, field := range out.Children {
		field.SetNull(out.Len - 1)
	}
	return nil
}

// avroSchemaOf returns the schema of to_avro, in JSON.
func avroSchemaOf(b expr.Binder, args []expr.Expr) (string, error) {
	if len(args) > 1 {
		given := b.Constant(args[1])
		if given == nil {
			return "", kit.Mismatch(b, "the schema must be a constant string")
		}
		if !given.IsNull(0) {
			return given.Str(0), nil
		}
	}
	declared := b.Declared(args[0])
	declared.Name = avrovalue.DefaultRecordName
	return avrovalue.Derive(declared, "")
}

func bindToAvro(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	text, err := avroSchemaOf(b, args)
	if err != nil {
		return nil, err
	}
	schema, err := avrovalue.Parse(text)
	if err != nil {
		return nil, err
	}
	encode, err := avrovalue.NewEncoder(args[0].Type(), schema)
	if err != nil {
		return nil, err
	}
	return kit.Call(b.Name(), types.Binary, kit.PerWorker(func() kit.Impl {
		var encoded []byte
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) (err error) {
			encoded, err = encode(encoded[:0], args[0], args[0].Index(row))
			out.AppendBytes(encoded)
			return err
		}).Failing(true)
	}), args[0], expr.String(text)), nil
}
