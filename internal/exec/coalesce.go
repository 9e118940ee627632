package exec

// Coalesce merges neighbouring partitions until there are at most Count. It moves no row.
type Coalesce struct{ Count int }

// Open implements Operator.
func (c Coalesce) Open(q *Query, n *Node) (Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	before := n.Inputs[0].Partitions
	n.Partitions = min(c.Count, before)
	return stream.Relabelled(func(partition int) int { return partition * n.Partitions / before }), err
}

// Exchange stands for the gathering or partitioning that the operator above it does with its rows.
type Exchange struct{}

// Open implements Operator.
func (Exchange) Open(q *Query, n *Node) (Stream, error) { return n.Inputs[0].Open(q) }
