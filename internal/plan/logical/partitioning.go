package logical

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
)

// Partitioning says that rows are in the partitions where Spark's hash of the keys puts them. The zero one says nothing.
type Partitioning struct {
	Keys  []*expr.Column
	Count int
}

// Groups reports whether the rows of each value of the keys are in one partition.
func (have Partitioning) Groups(keys []*expr.Column) bool {
	return have.Count > 0 && lo.Every(keys, have.Keys)
}

// PartitioningOf returns that of n's rows. shuffles is the number of partitions that a shuffle makes, or 0 if that
// and its hash are not known.
func PartitioningOf(n Node, shuffles int) Partitioning {
	afterGrouping := func(input Node, keys []*expr.Column) Partitioning {
		if have := PartitioningOf(input, shuffles); have.Groups(keys) {
			return have
		}
		return Partitioning{keys, min(len(keys), 1) * shuffles}
	}
	switch n := n.(type) {
	case *Scan:
		return n.Partitioning
	case *Reference:
		if have := PartitioningOf(n.Subplan.Plan, shuffles); have.Groups(n.Sources) {
			return Partitioning{n.Renaming().Columns(have.Keys), have.Count}
		}
	case *Project:
		return PartitioningOf(n.Input, shuffles)
	case *Filter:
		return PartitioningOf(n.Input, shuffles)
	case *Observe:
		return PartitioningOf(n.Input, shuffles)
	case *Sort:
		if n.WithinPartitions {
			return PartitioningOf(n.Input, shuffles)
		}
	case *Repartition:
		if n.Keys != nil {
			return Partitioning{n.Keys, lo.CoalesceOrEmpty(n.Count, shuffles)}
		}
	case *Aggregate:
		return afterGrouping(n.Input, n.Keys)
	case *Window:
		return afterGrouping(n.Input, n.Partition)
	}
	return Partitioning{}
}
