package dataframe

import (
	"context"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// SimpleRender is how gophernotes shows a frame that is a cell's last value: its first rows as HTML and as text, or
// else the message of its error. It runs the plan as Show does.
func (df *DataFrame) SimpleRender() map[string]any {
	var shown map[string]any
	err := df.firstRows(context.Background(), render.Table{Rows: 20, Truncate: 80}, func(t render.Table, schema []types.Field, batches []*vector.Batch) {
		shown = map[string]any{"text/html": t.HTML(schema, batches), "text/plain": t.Text(schema, batches)}
	})
	if err != nil {
		return map[string]any{"text/plain": err.Error()}
	}
	return shown
}
