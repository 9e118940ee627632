package statement

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
)

// A cluster has the catalog. The session's own names and settings stay here, and the back end gives them to each of the
// server's sessions that it uses.

// isForCluster reports whether a command is about anything other than those.
func (r *runner) isForCluster(c command.Command) bool {
	isStored := func(name []string) bool { return name != nil && r.names.View(name) == nil }
	switch c := c.(type) {
	case *command.Explain:
		_, isQuery := c.Command.(*command.Query)
		return !isQuery
	case *command.Set:
		return c.Key != "" && c.Value == nil && !lo.HasKey(r.Settings.All(), c.Key)
	case *command.Cache:
		return c.View == nil && isStored(c.Name)
	case *command.Uncache:
		return isStored(c.Name)
	case *command.Refresh:
		return c.Name == nil || isStored(c.Name)
	case *command.CreateTable:
		return c.Scope == command.Stored
	case *command.CreateView:
		return c.Scope == command.Stored && (!c.Alter || isStored(c.Name))
	case *command.CreateFunction:
		return c.Scope == command.Stored
	case *command.DropFunction:
		return c.Scope == command.Stored
	case *command.AlterTable:
		return isStored(c.Name)
	case *command.DropTable:
		return isStored(c.Name)
	case *command.DescribeTable:
		return isStored(c.Name)
	case *command.DescribeFunction:
		return !r.isTemporaryFunction(c.Name)
	case *command.Show:
		return !isGlobalTemp(c.In)
	case *command.Insert:
		return isStored(c.Name)
	}
	return !command.IsOfSession(c)
}

func (r *runner) forward() unresolved.Node {
	schema, batches, err := r.cluster.Execute(r.env, r.text, r.names)
	check(err)
	return rowsOf(schema, batches)
}

func (r *runner) onCluster(c command.Command) unresolved.Node {
	switch c := c.(type) {
	case *command.SaveAsTable:
		return r.saveOnCluster(c)
	case *command.WriteTable:
		return r.writeAtOnCluster(c)
	case *command.Merge:
		if r.text == nil || r.text.CallsUser {
			return r.mergeOnCluster(c)
		}
	case *command.Insert:
		if r.text == nil {
			return r.writeTable(c.Name, c.Query, c.Options, true)
		}
	case *command.CreateView:
		if len(c.Query.Tables) > 0 || c.Query.CallsUser || slices.ContainsFunc(c.Query.Lookups, r.isTemporaryView) {
			fail("INVALID_TEMP_OBJ_REFERENCE", "a view in the catalog cannot use a temporary view, a frame or a Go function")
		}
	case *command.Show:
		if schema, ok := tableListings[c.Listing]; ok {
			both := unresolved.Binary{Left: r.forward(), Right: r.table(schema, r.temporaryViewRows(c))}
			return &unresolved.SetOperation{Binary: both, All: true}
		}
	}
	return r.forward()
}

func (r *runner) isTemporaryView(name []string) bool { return r.names.View(name) != nil }

func (r *runner) writeTable(name []string, rows unresolved.Node, options format.Options, byPosition bool) unresolved.Node {
	check(r.Run(rows, func(_ *runenv.Env, q backend.Query) error {
		return q.(backend.TableWriter).WriteTable(types.JoinName(name...), options, byPosition)
	}))
	return rowsOf(nil, nil)
}

func (r *runner) saveOnCluster(c *command.SaveAsTable) unresolved.Node {
	o := c.Options
	kind := storage.Kind(strings.ToLower(format.Or(o.Format, "")))
	if !kind.IsVersioned() {
		check(checkSaveOptions(o))
		return r.writeTable(c.Name, c.Query, o, false)
	}
	o.Format = nil
	check(storage.CheckTableOptions(kind, o, true))
	if o.Key == nil {
		return r.writeTable(c.Name, c.Query, c.Options, false)
	}
	merge := upsert(c.Query, o.Key)
	merge.Name = c.Name
	return r.mergeOnCluster(withOptions(merge, o))
}

func (r *runner) writeAtOnCluster(c *command.WriteTable) unresolved.Node {
	kind, _ := c.Dataset.Place()
	o := c.Dataset.Options()
	check(storage.CheckTableOptions(kind, o, true))
	if o.Key != nil {
		merge := upsert(c.Query, o.Key)
		merge.Dataset = &c.Dataset
		return r.mergeOnCluster(merge)
	}
	check(r.Run(c.Query, func(_ *runenv.Env, q backend.Query) error { return q.Write(storage.NewSink(c.Dataset, nil)) }))
	return rowsOf(nil, nil)
}

func (r *runner) mergeOnCluster(c *command.Merge) unresolved.Node {
	table := c.Name
	if c.Dataset != nil {
		kind, location := c.Dataset.Place()
		if kind != storage.Delta {
			fail("UNSUPPORTED_FEATURE", "a cluster merges into an Iceberg table only by its name in a catalog")
		}
		c, table = withOptions(c, c.Dataset.Options()), []string{string(kind), must(storage.ClusterPath(location))}
	}
	check(r.cluster.Merge(r.env, c, table, r.names))
	return rowsOf(nil, nil)
}

func withOptions(c *command.Merge, o format.Options) *command.Merge {
	if o.Txn != nil {
		fail("UNSUPPORTED_FEATURE",
			"on a cluster, a merge takes no Txn: set spark.databricks.delta.write.txnAppId and txnVersion")
	}
	merge := *c
	merge.EvolvesSchema = c.EvolvesSchema || o.MergeSchema
	return &merge
}
