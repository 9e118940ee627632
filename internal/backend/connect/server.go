package connect

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// maxDepth is how deeply the server lets messages nest, less those around a plan. Past it, its error says nothing.
const maxDepth = 1000

// server is the cluster as one action sees it. It implements translate.Server.
type server struct {
	*Backend
	session *client.Session
	env     *runenv.Env
}

// Schema implements translate.Server.
func (s server) Schema(r *wire.Relation) ([]types.Field, error) {
	declared, err := s.declared(r)
	return types.PlainFields(declared), err
}

func (s server) declared(r *wire.Relation) ([]types.Field, error) {
	if depthOf(r.ProtoReflect(), map[protoreflect.ProtoMessage]int{}) > maxDepth {
		return nil, errs.New("EXCEED_LIMIT_LENGTH", "a plan for a cluster can be about %d steps deep: use one WithColumns or Select in place of many WithColumn calls", maxDepth/2)
	}
	response, err := s.session.Analyze(s.env.Ctx, &wire.AnalyzePlanRequest{Schema: &wire.Question{Plan: &wire.Plan{Root: r}}})
	if err != nil {
		return nil, err
	}
	columns, err := response.Schema.GetSchema().Type()
	if err != nil {
		return nil, errs.New("UNSUPPORTED_DATATYPE", "the column %w", err)
	}
	return columns.Fields, nil
}

func depthOf(m protoreflect.Message, known map[protoreflect.ProtoMessage]int) int {
	depth, found := known[m.Interface()]
	if found {
		return depth
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				depth = max(depth, 1+depthOf(value.List().Get(i).Message(), known))
			}
		default:
			depth = max(depth, 1+depthOf(value.Message(), known))
		}
		return true
	})
	known[m.Interface()] = depth
	return depth
}

// Upload implements translate.Server.
func (s server) Upload(name string, data []byte) error {
	return s.session.Upload(s.env.Ctx, name, data)
}

// run runs a plan, and gives deliver its rows, if it has any.
func (s server) run(plan *wire.Plan, receiver client.Receiver, deliver expr.Emit) error {
	receiver.Batch = func(stream []byte) error {
		batches, err := wire.Decode(s.env, stream)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = deliver(batches[i])
		}
		return err
	}
	return worker.Unwrap(s.session.Execute(s.env.Ctx, plan, receiver))
}

func discard(*vector.Batch) error { return nil }
