package worker

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// A frame is its kind, a 64-bit length and a body. The shim sends a job, and then only answers requests for input, so
// full pipes cannot block both sides.
const (
	jobFrame    = 'J' // a Job, as JSON
	needFrame   = 'N' // asks for a batchFrame or an endFrame
	batchFrame  = 'B' // an Arrow stream
	endFrame    = 'E'
	outputFrame = 'O' // an Arrow stream
	doneFrame   = 'D'
	errorFrame  = 'X' // a failure, as JSON
)

type pipe struct {
	in  io.Reader
	out io.Writer
}

func (p pipe) read() (kind byte, body []byte, err error) {
	var header [9]byte
	if _, err := io.ReadFull(p.in, header[:]); err != nil {
		return 0, nil, err
	}
	body = make([]byte, binary.LittleEndian.Uint64(header[1:]))
	_, err = io.ReadFull(p.in, body)
	return header[0], body, err
}

func (p pipe) write(kind byte, body []byte) error {
	_, err := p.out.Write(binary.LittleEndian.AppendUint64([]byte{kind}, uint64(len(body))))
	if err == nil && len(body) > 0 {
		_, err = p.out.Write(body)
	}
	return err
}

// next returns the job's next rows, or nil at their end.
func (p pipe) next(env *runenv.Env) (*vector.Batch, error) {
	for {
		if err := p.write(needFrame, nil); err != nil {
			return nil, err
		}
		kind, body, err := p.read()
		if err != nil || kind == endFrame {
			return nil, err
		}
		if kind != batchFrame {
			return nil, errors.New("the shim sent no batch")
		}
		batches, err := wire.Decode(env, body)
		if err != nil {
			return nil, err
		}
		if len(batches) > 0 {
			return batches[0], nil
		}
	}
}

func (p pipe) emit(env *runenv.Env, fields []types.Field, b *vector.Batch) error {
	stream, err := wire.Encode(env, fields, b)
	if err != nil {
		return err
	}
	return p.write(outputFrame, stream)
}
