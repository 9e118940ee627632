package sqlrows

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// column gathers values in chunks of one type. Decimals are text until all have been seen.
type column struct {
	name, databaseType string
	declared           types.Type
	chunks             []*vector.Vector // the last is being filled
	size               int64            // of the others
	textBytes          *int
}

func newColumn(d *sql.ColumnType, textBytes *int) *column {
	c := &column{name: d.Name(), databaseType: strings.ToUpper(d.DatabaseTypeName()), declared: declaredType(d), textBytes: textBytes}
	t := c.declared
	if t.Kind == types.KindDecimal {
		t = types.String
	}
	c.chunks = []*vector.Vector{vector.New(t, 0)}
	return c
}

func (c *column) last() *vector.Vector { return c.chunks[len(c.chunks)-1] }

// endChunk returns the size of the column.
func (c *column) endChunk() int64 {
	c.size += c.last().Size()
	c.chunks = append(c.chunks, vector.New(c.last().Type, 0))
	return c.size
}

// Scan implements sql.Scanner, which gets the driver's bytes without a copy.
func (c *column) Scan(value any) (err error) {
	defer errs.Recover(&err)
	if value, err = c.take(value); err == nil && !c.add(c.last(), value) {
		c.widen(value)
	}
	return err
}

// take counts a value's text, and returns it as a driver.Value.
func (c *column) take(value any) (driver.Value, error) {
	switch x := value.(type) {
	case string:
		*c.textBytes += len(x)
	case []byte:
		*c.textBytes += len(x)
	default:
		return standard(value)
	}
	return value, nil
}

// standard turns what some drivers give beyond driver.Value's types into one of those.
func standard(value any) (driver.Value, error) {
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	if err == nil {
		return converted, nil
	}
	switch x := value.(type) {
	case uint64:
		return strconv.FormatUint(x, 10), nil
	case fmt.Stringer:
		return x.String(), nil
	}
	return nil, errs.New("UNRECOGNIZED_SQL_TYPE", "the driver gives a %T, which has no column type: cast it in the query", value)
}

// widen gives the column the first type that holds both its values and another, and adds that.
func (c *column) widen(value driver.Value) {
	for _, t := range c.candidates(c.last().Type, value) {
		if !c.add(vector.New(t, 0), value) {
			continue
		}
		if c.convert(t, func(to, from *vector.Vector, i int) bool { return c.add(to, valueAt(from, i, t)) }) {
			c.add(c.last(), value)
			return
		}
	}
	panic("binary holds every value")
}

// convert replaces the chunks, unless add refuses one of their values.
func (c *column) convert(t types.Type, add func(to, from *vector.Vector, i int) bool) bool {
	chunks, size := make([]*vector.Vector, len(c.chunks)), int64(0)
	for k, from := range c.chunks {
		chunks[k] = vector.New(t, 0)
		for i := range from.Len {
			if from.Type.Kind == types.KindVoid || from.IsNull(i) {
				chunks[k].AppendNull()
			} else if !add(chunks[k], from, i) {
				return false
			}
		}
		size += chunks[k].Size()
	}
	c.chunks, c.size = chunks, size-chunks[len(chunks)-1].Size()
	return true
}

// finish settles the type.
func (c *column) finish() types.Type {
	switch {
	case c.declared.Kind == types.KindDecimal:
		if t := c.decimalType(); t.Precision <= types.MaxPrecision {
			c.convert(t, addDecimal) // With NaN or a word among them, they stay text.
		}
	case c.last().Type.Kind == types.KindVoid:
		c.convert(types.String, nil)
	}
	return c.last().Type
}

// decimalType has room for the declared digits, and for those of each value.
func (c *column) decimalType() types.Type {
	whole, scale := c.declared.Precision-c.declared.Scale, c.declared.Scale
	for _, v := range c.chunks {
		for i := range v.Len {
			before, after, _ := bytes.Cut(v.Bytes(i), []byte("."))
			whole, scale = max(whole, len(bytes.TrimLeft(before, "+-0"))), max(scale, len(bytes.TrimRight(after, "0")))
		}
	}
	if c.declared.Precision == 0 {
		// The type is Spark's decimal(38,18) wherever the values allow. One that went by the values would round those of
		// another query in a union.
		const usualScale = 18
		scale = max(scale, min(usualScale, types.MaxPrecision-whole))
		whole = max(whole, types.MaxPrecision-scale)
	}
	return types.Type{Kind: types.KindDecimal, Precision: whole + scale, Scale: scale}
}

func addDecimal(to, from *vector.Vector, i int) bool {
	x, outcome := valuetext.ParseDecimal(from.Bytes(i), to.Type.Precision, to.Type.Scale)
	if to.Type.Storage() == types.StoreInt64 {
		vector.Append(to, int64(x.Lo))
	} else {
		vector.Append(to, x)
	}
	// decimalType does not count an exponent, so such a value might have been rounded.
	return outcome == valuetext.Parsed && !bytes.ContainsAny(from.Bytes(i), "eE")
}
