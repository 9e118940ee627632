package ipc

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gleed/gleed/internal/storage/store"
)

// node says where the array of a field lies in one message.
type node struct {
	*field
	length, nulls int
	// buffers start with the validity bitmap, which is empty for a type that has none.
	buffers  []store.Span
	children []node
}

// layout hands out a message's lists of nodes and buffers, which are in the depth-first order of the fields.
type layout struct {
	message
	nodes, buffers, variadic []byte
}

// nodesOf returns a node for each of the fields, which must be all that m has.
func nodesOf(m message, fields []*field) ([]node, error) {
	const pairBytes = 16
	batch := m.batch()
	l := layout{m, batch.vector(batchNodes, pairBytes), batch.vector(batchBuffers, pairBytes), batch.vector(batchVariadicCount, 8)}
	rows, err := m.rows()
	if err != nil {
		return nil, err
	}
	nodes := l.take(fields)
	if len(l.nodes)+len(l.buffers) > 0 {
		return nil, fmt.Errorf("%w: a batch has more arrays than its schema", errMalformed)
	}
	for _, n := range nodes {
		if n.length != rows {
			return nil, fmt.Errorf("%w: a batch of %d rows has a column of %d", errMalformed, rows, n.length)
		}
	}
	return nodes, nil
}

func takeLong(list *[]byte, limit int64) int64 {
	if len(*list) == 0 {
		panic("a batch has fewer arrays than its schema")
	}
	value := longAt(*list, 0)
	if *list = (*list)[8:]; value < 0 || value > limit {
		panic(fmt.Sprintf("a batch has the length or offset %d, where at most %d fits", value, limit))
	}
	return value
}

func (l *layout) take(fields []*field) []node {
	nodes := make([]node, len(fields))
	for i, f := range fields {
		n := node{field: f, length: int(takeLong(&l.nodes, math.MaxInt32))}
		n.nulls = int(takeLong(&l.nodes, int64(n.length)))
		count := len(f.stored.Layout().Buffers)
		switch id := f.stored.ID(); {
		case id == arrow.NULL || id == arrow.RUN_END_ENCODED:
			n.buffers, count = []store.Span{{}}, 0
		case id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW:
			count += int(takeLong(&l.variadic, int64(len(l.buffers))))
		case arrow.IsUnion(id) && ipc.MetadataVersion(l.short(messageVersion)) < ipc.MetadataV5:
			count++
		case arrow.IsUnion(id):
			n.buffers = []store.Span{{}}
		}
		for range count {
			offset := takeLong(&l.buffers, l.bodySize)
			n.buffers = append(n.buffers, store.Span{Offset: l.offset + l.metadataSize + offset, Size: takeLong(&l.buffers, l.bodySize-offset)})
		}
		if f.stored.ID() != arrow.DICTIONARY {
			n.children = l.take(f.children)
		}
		nodes[i] = n
	}
	return nodes
}

// appendSpans adds the buffers of n and of its children.
func (n node) appendSpans(spans []store.Span) []store.Span {
	spans = append(spans, n.buffers...)
	for _, child := range n.children {
		spans = child.appendSpans(spans)
	}
	return spans
}

// canSplit reports whether some rows of the field can be read without the others.
func (f *field) canSplit() bool {
	switch f.stored.(type) {
	case arrow.NestedType, arrow.BinaryViewDataType:
		return false
	}
	return true
}
