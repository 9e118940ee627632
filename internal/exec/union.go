package exec

// Union appends its inputs, which have its columns.
type Union struct{}

// Open implements Operator.
func (Union) Open(q *Query, n *Node) (Stream, error) {
	var all Stream
	for _, input := range n.Inputs {
		stream, err := input.Open(q)
		if err != nil {
			return nil, err
		}
		before := n.Partitions
		all = all.Then(stream.Relabelled(func(partition int) int { return before + partition }))
		n.Partitions += input.Partitions
	}
	return all, nil
}
