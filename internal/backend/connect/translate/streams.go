package translate

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
)

func (s *step) stream(source datasource.Stream) *wire.Relation {
	described, ok := source.(storage.Described)
	if !ok {
		check(errs.New("UNSUPPORTED_FEATURE",
			"a channel exists only in this process: write its rows to Kafka or to a table, with the embedded "+
				"engine, and read that"))
	}
	dataset := must(described.ForSpark(s.env, false))
	kind := storage.Kind(dataset.Format)
	if dataset.Schema == nil && kind != storage.Kafka && !kind.IsVersioned() { // Spark infers none for a stream.
		columns := lo.Map(must(s.schema(readOf(dataset))), func(f types.Field, _ int) string {
			return types.Quote(f.Name) + " " + f.Type.DDL()
		})
		dataset.Schema = new(strings.Join(columns, ", "))
	}
	r := readOf(dataset)
	r.Read.IsStreaming = true
	return r
}

func hasStream(r *wire.Relation) (found bool) {
	_ = protorange.Range(r.ProtoReflect(), func(at protopath.Values) error { // It fails only as the visitor does.
		if m, isMessage := at.Index(-1).Value.Interface().(protoreflect.Message); isMessage {
			read, _ := m.Interface().(*wire.Read)
			if found = read.GetIsStreaming(); found {
				return protorange.Terminate
			}
		}
		return nil
	})
	return found
}

func (s *step) deduplicate(n *unresolved.Distinct) *wire.Relation {
	input := s.input()
	return &wire.Relation{Deduplicate: &wire.Deduplicate{
		Input: input, ColumnNames: n.Subset, AllColumnsAsKeys: n.Subset == nil,
		WithinWatermark: n.WithinWatermark && hasStream(input),
	}}
}

func (s *step) watermark(n *unresolved.Watermark) *wire.Relation {
	delay := fmt.Sprintf("%d milliseconds", n.Delay.Milliseconds())
	return &wire.Relation{
		WithWatermark: &wire.WithWatermark{Input: s.input(), EventTime: types.Quote(n.Column), DelayThreshold: delay},
	}
}
