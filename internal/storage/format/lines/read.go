// Package lines reads and writes plain text, with a row for each line.
package lines

import (
	"bytes"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader of text datasets.
func NewReader(options format.Options) (_ format.Reader, err error) {
	if err := options.Allow("reading text", "Schema", "Encoding"); err != nil {
		return nil, err
	}
	r := &reader{fields: []types.Field{{Name: "value", Type: types.String}}}
	if r.Reading, err = textfile.NewReading(options); err != nil || r.Declared == nil {
		return r, err
	}
	r.fields = r.Declared
	return r, checkColumns(r.fields)
}

func checkColumns(fields []types.Field) error {
	if len(fields) != 1 || fields[0].Type.Kind != types.KindString {
		return errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
			"a text file holds one string column, not %s", types.Struct(fields...))
	}
	return nil
}

type reader struct {
	textfile.Reading
	fields []types.Field
}

func (r *reader) Schema() []types.Field { return r.fields }

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	files := make([]*textfile.File, len(listed))
	err := r.OpenAll(env, listed, func(i int, f *textfile.File, _ *textfile.Window) error {
		files[i] = f
		return nil
	})
	if err != nil {
		return nil, err
	}
	t := &table{reader: r, env: env, Packer: format.Packer{MaxBytes: env.MaxPartitionBytes}}
	for _, f := range files {
		for from := int64(0); from < f.Size(); from += textfile.ChunkBytes(env) {
			to := min(from+textfile.ChunkBytes(env), f.Size())
			t.chunks = append(t.chunks, chunk{f, from, to, t.Add(to - from)})
		}
		t.EndFile()
	}
	return t, nil
}

// chunk stands for the lines that start in a range of a file.
type chunk struct {
	file      *textfile.File
	from, to  int64
	partition int
}

// table is also, once it has its columns, a scan of itself.
type table struct {
	*reader
	format.Packer
	env     *runenv.Env
	chunks  []chunk
	columns []int
	gate    *format.Gate
}

func (t *table) Estimate(columns []int) (rows, size int64) {
	const lineBytes = 80
	size = lo.SumBy(t.chunks, func(c chunk) int64 { return c.to - c.from })
	return size/lineBytes + 1, size * int64(len(columns))
}

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	scan := *t
	scan.columns, scan.gate = columns, textfile.NewGate(t.env)
	return &scan, nil
}

func (t *table) Morsels() int { return len(t.chunks) }

func (t *table) NewReader() datasource.Reader {
	var window textfile.Window
	var arena vector.Arena
	return func(morsel int, emit expr.Emit) error {
		window.Enter(t.gate, morsel)
		defer func() {
			if !window.Leave() {
				arena.Drop()
			}
		}()
		c := t.chunks[morsel]
		text, err := c.load(&window)
		for err == nil && len(text) > 0 {
			arena.Reset()
			values := arena.New(types.String, 0)
			for len(text) > 0 && values.Len < t.env.BatchRows {
				line, rest, _ := cutLine(text)
				values.AppendBytes(line)
				text = rest
			}
			origin := vector.Origin{Partition: c.partition, File: c.file.Listed.Path}
			b := &vector.Batch{Columns: []*vector.Vector{values}, Rows: values.Len, Origin: origin}
			err = format.EmitInPieces(t.env, b.Pick(t.columns), emit)
		}
		return err
	}
}

// load returns the chunk's lines, whole.
func (c chunk) load(window *textfile.Window) ([]byte, error) {
	before := max(c.from-1, 0) // That byte tells whether a line starts at the next.
	for tail := int64(textfile.TailBytes); ; tail = textfile.Longer(tail) {
		data, err := window.Load(c.file, before, c.to+tail)
		if err != nil {
			return nil, err
		}
		start := len(data) - len(c.skipToFirstLine(data))
		if start >= int(c.to-before) {
			return nil, nil
		}
		_, after, isWhole := cutLine(data[c.to-before-1:])
		if isWhole && len(after) > 0 || c.to+tail >= c.file.Size() {
			text := data[start : len(data)-len(after)]
			return text, c.file.CheckUTF8(text, before+int64(start))
		}
	}
}

func (c chunk) skipToFirstLine(data []byte) []byte {
	if c.from == 0 {
		return bytes.TrimPrefix(data, []byte(textfile.ByteOrderMark))
	}
	_, rest, _ := cutLine(data)
	return rest
}

// cutLine ends a line at a line feed, a carriage return or both, as Spark does.
func cutLine(text []byte) (line, rest []byte, found bool) {
	// A bounded search keeps a file of carriage returns alone from being searched to its end for each line.
	const stretch = 256
	for from := 0; from < len(text); from += stretch {
		part, _, hasFeed := bytes.Cut(text[from:min(from+stretch, len(text))], []byte{'\n'})
		if i := bytes.IndexByte(part, '\r'); i >= 0 {
			return text[:from+i], bytes.TrimPrefix(text[from+i+1:], []byte{'\n'}), true
		}
		if hasFeed {
			return text[:from+len(part)], text[from+len(part)+1:], true
		}
	}
	return text, nil, false
}
