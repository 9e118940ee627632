package wire

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
)

// Numbered returns fields of the types that are called c0, c1 and so on. Columns travel under those names, since
// their own may repeat or need quoting.
func Numbered(columnTypes []types.Type) []types.Field {
	fields := make([]types.Field, len(columnTypes))
	for c, t := range columnTypes {
		fields[c] = types.Field{Name: ColumnName(c), Type: t}
	}
	return fields
}

// ColumnName returns the name that Numbered gives a column.
func ColumnName(position int) string { return "c" + strconv.Itoa(position) }

// Encode returns batches as one Arrow stream.
func Encode(env *runenv.Env, fields []types.Field, batches ...*vector.Batch) ([]byte, error) {
	var stream bytes.Buffer
	schema := arrowconv.Schema(fields, env.Zone)
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	for _, b := range batches {
		record, err := arrowconv.RecordOf(schema, b)
		if err == nil {
			err = writer.Write(record)
		}
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return stream.Bytes(), err
}

// Decode returns the frozen batches of an Arrow stream, without the empty ones.
func Decode(env *runenv.Env, stream []byte) (batches []*vector.Batch, err error) {
	// A batch may be as large as the stream, which is in memory already.
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithBodySizeLimit(int64(len(stream))))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for err == nil && reader.Next() {
		var b *vector.Batch
		if b, err = arrowconv.FromRecord(env, reader.RecordBatch()); err == nil && b.Rows > 0 {
			batches = append(batches, b)
		}
	}
	return batches, errors.Join(err, reader.Err())
}
