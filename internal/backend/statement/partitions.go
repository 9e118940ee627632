package statement

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

// partition is a PARTITION clause that has been checked. It has a value for each partition column, or nil for any.
type partition struct {
	columns []catalog.Column
	values  []*vector.Vector
	folders []string // for each value, such as day=2024-01-31
}

func partitionColumns(t *catalog.Table) []catalog.Column {
	return pick(t.Columns, t.PartitionBy)
}

func (r *runner) partition(t *catalog.Table, written command.Partition) partition {
	columns := partitionColumns(t)
	p := partition{columns, make([]*vector.Vector, len(columns)), make([]string, len(columns))}
	checkDistinct(lo.Map(written, func(value command.PartitionValue, _ int) string { return value.Name }))
	for _, given := range written {
		i := catalog.Position(columns, given.Name)
		if i < 0 {
			fail("NON_PARTITION_COLUMN", "`%s` is not partitioned by `%s`", labelOf(t), given.Name)
		}
		if given.Value != nil {
			p.values[i] = r.valueOf(converted(given.Value, columns[i]))
			p.folders[i] = hive.FolderOf(columns[i].Name, p.values[i], r.env.Zone)
		}
	}
	return p
}

// wholePartition returns the folder of a clause that has a value for each column.
func (r *runner) wholePartition(t *catalog.Table, written command.Partition) string {
	p := r.partition(t, written)
	if slices.Contains(p.folders, "") {
		fail("INVALID_PARTITION_OPERATION", "a partition of `%s` has a value for each of %s", t.Name,
			strings.Join(t.PartitionBy, ", "))
	}
	return path.Join(p.folders...)
}

func (p partition) matches(folder string) bool {
	return slices.EqualFunc(p.folders, strings.Split(folder, "/"), func(want, has string) bool {
		return want == "" || hive.SameFolder(want, has)
	})
}

// partitionsOf returns the folders of those that match.
func (r *runner) partitionsOf(t *catalog.Table, p partition) []string {
	if t.IsVersioned() {
		fail("INVALID_PARTITION_OPERATION", "the partitions of `%s` follow from its rows: use SELECT DISTINCT", t.Name)
	}
	if t.PartitionBy == nil {
		fail("INVALID_PARTITION_OPERATION", "`%s` is not partitioned", t.Name)
	}
	all := lo.Union(store.FoldersOf(must(formatOf(t).Files(r.env, t))), t.Partitions)
	slices.Sort(all)
	return lo.Filter(all, func(folder string, _ int) bool { return p.matches(folder) })
}

func (r *runner) hasPartition(t *catalog.Table, folder string) bool {
	return len(r.partitionsOf(t, partition{folders: strings.Split(folder, "/")})) > 0
}

func noSuchPartition(t *catalog.Table, folders ...string) {
	fail("PARTITIONS_NOT_FOUND", "`%s` has no partition %s", t.Name, path.Join(folders...))
}

func (r *runner) partitionEdits(t *catalog.Table, c *command.AlterTable) (edits []tableEdit) {
	for _, written := range c.AddPartitions {
		edits = append(edits, r.addPartition(r.wholePartition(t, written), c.Lenient))
	}
	for _, written := range c.DropPartitions {
		p := r.partition(t, written)
		edits = append(edits, func(t *catalog.Change) {
			dropped := r.partitionsOf(t.Table, p)
			if len(dropped) == 0 && !c.Lenient {
				noSuchPartition(t.Table, p.folders...)
			}
			t.Remove, t.Partitions = lo.Union(t.Remove, dropped), lo.Without(t.Partitions, dropped...)
		})
	}
	if c.RenamePartition != nil {
		from, to := r.partition(t, c.RenamePartition[0]), r.wholePartition(t, c.RenamePartition[1])
		r.wholePartition(t, c.RenamePartition[0])
		edits = append(edits, r.addPartition(to, false), func(t *catalog.Change) {
			found := r.partitionsOf(t.Table, from)
			if len(found) == 0 {
				noSuchPartition(t.Table, from.folders...)
			}
			t.Move, t.Partitions = map[string]string{found[0]: to}, lo.Without(t.Partitions, found[0])
		})
	}
	return edits
}

func (r *runner) addPartition(folder string, lenient bool) tableEdit {
	return func(t *catalog.Change) {
		if !r.hasPartition(t.Table, folder) {
			t.Partitions = append(t.Partitions, folder)
		} else if !lenient {
			fail("PARTITIONS_ALREADY_EXIST", "`%s` has the partition %s already", t.Name, folder)
		}
	}
}

// truncate keeps the partitions, as Spark does.
func (r *runner) truncate(c *command.Truncate) {
	if v := r.findVersioned(c.Name); v != nil {
		r.truncateVersioned(v, c)
		return
	}
	t := r.storedTable(c.Name)
	if t.External {
		fail("UNSUPPORTED_FEATURE", "the files of `%s` are not the catalog's, so TRUNCATE does not delete them", t.Name)
	}
	p := r.partition(t, c.Partition)
	r.alter(t, func(t *catalog.Change) {
		if t.PartitionBy == nil {
			t.Remove = must(formatOf(t.Table).Files(r.env, t.Table))
			return
		}
		t.Remove = r.partitionsOf(t.Table, p)
		if len(t.Remove) == 0 && !slices.Contains(p.folders, "") {
			noSuchPartition(t.Table, p.folders...)
		}
		t.Partitions = lo.Union(t.Partitions, t.Remove)
	})
}
