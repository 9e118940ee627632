package database

import (
	"cmp"

	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// arrayInserter sends each column as one array, which PostgreSQL takes far faster than a parameter for each value.
type arrayInserter struct {
	tx        *transaction
	statement string
	// arrays has the elements so far, each after a comma.
	arrays [][]byte
	bytes  int
	// sending is the last statement, which the server works on while the next is made.
	sending errgroup.Group
}

func (a *arrayInserter) add(b *vector.Batch) error {
	for c, v := range b.Columns {
		before := len(a.arrays[c])
		for row := range b.Rows {
			a.arrays[c] = a.appendElement(append(a.arrays[c], ','), v, row)
		}
		a.bytes += len(a.arrays[c]) - before
	}
	if a.bytes < statementBytes {
		return nil
	}
	return a.send()
}

func (a *arrayInserter) appendElement(array []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(array, "NULL"...)
	}
	v, row = v.Resolve(row)
	switch v.Type.Kind {
	case types.KindString:
		array = append(array, '"')
		for _, c := range v.Bytes(row) {
			if c == '"' || c == '\\' {
				array = append(array, '\\')
			}
			array = append(array, c)
		}
		return append(array, '"')
	case types.KindBinary:
		return valuetext.AppendHex(append(array, `\\x`...), v.Bytes(row)...)
	case types.KindTimestamp:
		return append(appendText(array, v, row), "+00"...)
	}
	return appendText(array, v, row)
}

func (a *arrayInserter) send() error {
	if err := a.sending.Wait(); err != nil || a.bytes == 0 {
		return err
	}
	args := make([]any, len(a.arrays))
	for c, elements := range a.arrays {
		args[c], a.arrays[c] = "{"+vector.Str(elements[1:])+"}", elements[:0]
	}
	a.bytes = 0
	a.sending.Go(func() (err error) {
		defer errs.Recover(&err)
		return a.tx.exec(a.statement, args...)
	})
	return nil
}

// flush need not follow a failure, since a rollback waits for the statement that is running.
func (a *arrayInserter) flush() error { return cmp.Or(a.send(), a.sending.Wait()) }
