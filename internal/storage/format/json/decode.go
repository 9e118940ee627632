package json

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

// target is a vector being filled, with what is needed to fill it.
type target struct {
	out  *vector.Vector
	kind types.Kind
	path string
	// width is the number of values that a null makes: more than 1 for a struct.
	width int
	// children are the wanted fields of a struct, or the elements of an array, or the values of a map.
	children []*target
	keys     keyTable[destination]
	// byExactKey says that the last value came from a key in the field's own case.
	byExactKey bool
}

// destination is where a key's values go: nowhere, if the target is nil.
type destination struct {
	*target
	exact bool
}

func newTarget(t types.Type, path string) *target {
	switch t.Kind {
	case types.KindStruct:
		return newStructTarget(t.Fields, lo.Range(len(t.Fields)), path+".")
	case types.KindArray, types.KindMap:
		return &target{kind: t.Kind, path: path, width: 1, children: []*target{newTarget(t.Fields[len(t.Fields)-1].Type, path)}}
	}
	return &target{kind: t.Kind, path: path, width: 1}
}

// newStructTarget has a child for each wanted field. A key goes to the field of its name or, failing that, to one
// whose name differs only in case.
func newStructTarget(fields []types.Field, wanted []int, prefix string) *target {
	t := &target{kind: types.KindStruct, path: strings.TrimSuffix(prefix, "."), width: 1}
	exact, folded := map[string]*target{}, map[string]*target{}
	for _, f := range fields {
		exact[f.Name] = nil
	}
	for _, i := range wanted {
		child := newTarget(fields[i].Type, prefix+fields[i].Name)
		t.children, t.width = append(t.children, child), t.width+child.width
		exact[fields[i].Name], folded[strings.ToLower(fields[i].Name)] = child, child
	}
	t.keys.meaning = func(name string) destination {
		if child, found := exact[name]; found {
			return destination{child, true}
		}
		return destination{folded[strings.ToLower(name)], false}
	}
	return t
}

// bind starts a batch.
func (t *target) bind(out *vector.Vector) {
	if t.out = out; t.kind == types.KindMap {
		t.children[0].bind(out.Children[0].Children[1])
		return
	}
	for i, child := range t.children {
		child.bind(out.Children[i])
	}
}

// truncate keeps the first rows of v, and takes back whatever was appended after them, even half a row.
func truncate(v *vector.Vector, rows int) {
	if v.Len = rows; v.Nulls != nil {
		v.Nulls = v.Nulls[:rows]
	}
	switch v.Type.Storage() {
	case types.StoreBytes:
		v.Offsets, v.Data = v.Offsets[:rows+1], v.Data[:v.Offsets[rows]]
	case types.StoreList:
		v.Offsets = v.Offsets[:rows+1]
		truncate(v.Children[0], int(v.Offsets[rows]))
	case types.StoreStruct:
		for _, child := range v.Children {
			truncate(child, rows)
		}
	default:
		v.Data = v.Data[:rows*v.Type.Width()]
	}
}

// decoder appends values to vectors as it scans them, by the rules of from_json, for one worker.
type decoder struct {
	records
	times    *jsonvalue.Times
	variants jsonvalue.Variants
	// padding counts the values that the batch has beyond those in its text.
	padding, maxPadding int
	// failures counts the values that did not suit their types. Within an array or a map, one makes the whole null.
	failures int
	misfit   misfit // the record's first
}

type misfit struct {
	*target
	from, to int
}

func (d *decoder) describe(m misfit) error {
	return fmt.Errorf("%.80s cannot be read as %s for %s", d.data[m.from:m.to], m.out.Type, m.path)
}

func (d *decoder) null(t *target) {
	if d.padding += t.width; d.padding > d.maxPadding {
		d.fail(d.start, limitError(fmt.Sprintf("the record makes more than the limit of %d nulls: %s", d.maxPadding, readAsMap)))
		return
	}
	t.out.AppendNull()
}

// value appends one row to a target, unless there is a syntax error.
func (d *decoder) value(t *target, at int) (end int) {
	var ok bool
	switch c := d.peek(at); {
	case t.kind == types.KindVariant:
		end = d.skip(at)
		ok = d.err == nil && d.appendVariant(t.out, d.data[at:end])
	case d.isQuote(c):
		var text []byte
		switch text, end = d.text(at); {
		case t.kind == types.KindString:
			t.out.AppendBytes(text)
			return end
		case len(text) == 0 && t.kind != types.KindBinary:
			d.null(t)
			return end
		}
		ok = d.times.AppendString(t.out, text)
	case c == 'n' && d.has(at, "null"):
		d.null(t)
		return at + len("null")
	case t.kind == types.KindString:
		end = d.skip(at)
		t.out.AppendBytes(d.data[at:end])
		return end
	case c == '{' && t.kind == types.KindStruct:
		return d.object(t, at)
	case c == '{' && t.kind == types.KindMap, c == '[' && t.kind == types.KindArray:
		return d.list(t, at)
	case c == '{' || c == '[':
		end = d.skip(at)
	default:
		end, ok = d.appendWord(t, at)
	}
	if !ok {
		if d.failures++; d.misfit.target == nil {
			d.misfit = misfit{t, at, end}
		}
		d.null(t)
	}
	return end
}

func (d *decoder) appendVariant(out *vector.Vector, text []byte) (ok bool) {
	data, err := d.variants.Parse(out.Data, text)
	if err != nil {
		return false
	}
	out.Data = data
	out.EndString()
	return true
}

func (d *decoder) appendWord(t *target, at int) (end int, ok bool) {
	const alwaysLong = 18 // digits
	kind, end := d.word(at)
	switch text := d.data[at:end]; kind {
	case wordInteger, wordFloat:
		if kind == wordFloat || t.kind != types.KindLong || len(text) > alwaysLong || text[0] == '-' {
			return end, jsonvalue.AppendNumber(t.out, text)
		}
		var n int64
		for _, c := range text {
			n = n*10 + int64(c-'0')
		}
		vector.Append(t.out, n)
		return end, true
	case wordSpecial:
		return end, t.out.Type.IsFloating() && d.times.AppendString(t.out, text)
	case wordBoolean:
		if ok = t.kind == types.KindBoolean; ok {
			vector.Append(t.out, text[0] == 't')
		}
	}
	return end, ok
}

func (d *decoder) object(t *target, at int) int {
	row, filled, failures := t.out.Len, 0, d.failures
	k := &t.keys.start
	var more bool
	for at, more = d.enter(at, '}'); more; at, more = d.more(at, '}') {
		if k, at = t.keys.read(&d.scanner, at, k); k == nil {
			break
		}
		switch field := k.meaning; {
		case field.target == nil || field.out.Len > row && field.byExactKey && !field.exact:
			at = d.skip(at)
		case field.out.Len > row:
			truncate(field.out, row) // The last value of a key counts.
			filled--
			fallthrough
		default:
			field.byExactKey, at = field.exact, d.value(field.target, at)
			filled++
		}
	}
	if d.err != nil {
		return len(d.data)
	}
	if filled < len(t.children) {
		for _, child := range t.children {
			if child.out.Len == row {
				d.null(child)
			}
		}
	}
	t.out.EndRow()
	d.failures = failures
	return at
}

// list reads an array or a map.
func (d *decoder) list(t *target, at int) int {
	const toCloser = ']' - '['
	closer, item, failures := d.data[at]+toCloser, t.children[0], d.failures
	var more bool
	for at, more = d.enter(at, closer); more && d.err == nil; at, more = d.more(at, closer) {
		if t.kind == types.KindArray {
			at = d.value(item, at)
			continue
		}
		entries := t.out.Children[0]
		name, end := d.name(at)
		entries.Children[0].AppendBytes(name)
		at = d.value(item, d.colon(end))
		entries.EndRow()
	}
	if t.out.EndList(); d.failures > failures {
		t.out.SetNull(t.out.Len - 1)
	}
	return at
}
