package statement

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const descriptionSchema = "col_name string, data_type string, comment string"

func (r *runner) describeTable(c *command.DescribeTable) unresolved.Node {
	view := r.names.View(c.Name)
	var t *catalog.Table
	switch {
	case c.Aspect == command.Partitions || c.Partition != nil:
		t = r.storedTable(c.Name)
	case view != nil && c.Aspect == command.Definition:
		fail("EXPECT_PERMANENT_VIEW_NOT_TEMP", "`%s` is a temporary view, which has no stored definition",
			types.JoinName(c.Name...))
	case view != nil:
		t = &catalog.Table{Columns: catalog.ColumnsOf(plan.Fields(r.columnsOf(view)))}
	default:
		t = r.described(c.Name)
	}
	switch {
	case c.Aspect == command.Columns:
		return r.list("col_name", namesOf(t.Columns))
	case c.Aspect == command.Definition:
		return r.list("createtab_stmt", []string{definitionOf(t)})
	case c.Aspect == command.Partitions:
		return r.list("partition", r.partitionsOf(t, r.partition(t, c.Partition)))
	case c.Aspect == command.Properties:
		return r.properties(t, c.Key)
	case c.Column != nil:
		return r.describeColumn(t, c)
	}
	details := detailsOf(t)
	if c.Partition != nil {
		folder := r.wholePartition(t, c.Partition)
		if !r.hasPartition(t, folder) {
			noSuchPartition(t, folder)
		}
		details = append(details, [2]string{"Partition Values", "[" + strings.ReplaceAll(folder, "/", ", ") + "]"})
	}
	if !c.Extended || view != nil {
		details = nil
	}
	return r.table(descriptionSchema, description(t, details))
}

func columnRows(columns []types.Field) [][]any {
	return lo.Map(columns, func(f types.Field, _ int) []any {
		return []any{f.Name, f.Type.Declared(), lo.EmptyableToPtr(f.Comment)}
	})
}

func description(t *catalog.Table, details [][2]string) [][]any {
	rows := columnRows(catalog.Fields(t.Columns))
	if t.Transforms != nil {
		rows = append(rows, []any{"", "", ""}, []any{"# Partitioning", "", ""})
		for i, transform := range t.Transforms {
			rows = append(rows, []any{"Part " + strconv.Itoa(i), transform.String(), ""})
		}
	} else if t.PartitionBy != nil {
		rows = append(rows, []any{"# Partition Information", "", ""}, []any{"# col_name", "data_type", "comment"})
		rows = append(rows, columnRows(catalog.Fields(partitionColumns(t)))...)
	}
	section := func(title string, lines [][]any) {
		if len(lines) > 0 {
			rows = append(append(rows, []any{"", "", ""}, []any{title, "", ""}), lines...)
		}
	}
	section("# Detailed Table Information", lo.Map(details, func(d [2]string, _ int) []any { return []any{d[0], d[1], ""} }))
	section("# Column Default Values", lo.FilterMap(t.Columns, func(c catalog.Column, _ int) ([]any, bool) {
		return []any{c.Name, c.Type.Declared(), c.Default}, c.Default != ""
	}))
	return rows
}

func bracketed(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func quotedNames(names []string) string {
	return bracketed(lo.Map(names, func(name string, _ int) string { return types.Quote(name) }))
}

// detailsOf returns what DESCRIBE EXTENDED adds, under Spark's headings.
func detailsOf(t *catalog.Table) [][2]string {
	details := [][2]string{
		{"Catalog", t.Name.Catalog}, {"Database", t.Name.Database}, {"Table", t.Name.Object},
		{"Created Time", t.Created.Format(time.UnixDate)}, {"Last Access", "UNKNOWN"}, {"Created By", "Gleed"},
	}
	add := func(heading, value string) {
		if value != "" {
			details = append(details, [2]string{heading, value})
		}
	}
	switch {
	case t.View != nil:
		add("Type", "VIEW")
	case t.External:
		add("Type", "EXTERNAL")
	default:
		add("Type", "MANAGED")
	}
	add("Provider", t.Format)
	if b := t.Buckets; b != nil {
		add("Num Buckets", strconv.Itoa(b.Count))
		add("Bucket Columns", quotedNames(b.Columns))
		add("Sort Columns", quotedNames(b.SortBy))
	}
	add("Comment", t.Comment)
	if v := t.View; v != nil {
		add("View Text", v.SQL)
		add("View Original Text", v.SQL)
		add("View Schema Mode", "COMPENSATION")
		add("View Catalog and Namespace", types.JoinName(v.Catalog, v.Database))
		add("View Query Output Columns", quotedNames(v.Sources))
	}
	add("Table Properties", bracketed(formatPairs("%s=%s", t.Properties)))
	if t.View == nil {
		add("Location", shownPath(t.Location))
	}
	add("Storage Properties", bracketed(formatPairs("%s=%s", t.Options)))
	if t.PartitionBy != nil {
		add("Partition Provider", "Catalog")
	}
	return details
}

func (r *runner) describeColumn(t *catalog.Table, c *command.DescribeTable) unresolved.Node {
	last := len(c.Column) - 1
	if last > 0 && !strings.EqualFold(c.Column[last-1], c.Name[len(c.Name)-1]) {
		fail("UNSUPPORTED_FEATURE", "DESCRIBE takes a whole column, not `%s`", types.JoinName(c.Column...))
	}
	column := t.Columns[positionIn(t.Columns, c.Column[last])]
	rows := [][]any{{"col_name", column.Name}, {"data_type", column.Type.Declared()}, {"comment", cmp.Or(column.Comment, "NULL")}}
	if c.Extended {
		for _, statistic := range []string{"min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len",
			"histogram"} {
			rows = append(rows, []any{statistic, "NULL"}) // The catalog keeps none.
		}
	}
	return r.table("info_name string, info_value string", rows)
}

func (r *runner) properties(t *catalog.Table, key string) unresolved.Node {
	properties := t.Properties
	if key != "" {
		missing := fmt.Sprintf("Table %s does not have property: %s", t.Name, key)
		properties = map[string]string{key: lo.ValueOr(properties, key, missing)}
	}
	return r.table(settingSchema, pairRows(properties))
}

// definitionOf returns a statement that would create a table or a view again.
func definitionOf(t *catalog.Table) string {
	block := func(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + ")" }
	pairs := func(given map[string]string) string {
		return block(lo.Map(pairRows(given), func(p []any, _ int) string {
			return quoted(p[0].(string)) + " = " + quoted(p[1].(string))
		}))
	}
	names := func(list []string) string {
		return "(" + strings.Join(lo.Map(list, func(name string, _ int) string { return types.QuoteIfNeeded(name) }), ", ") + ")"
	}
	columns := block(lo.Map(t.Columns, func(c catalog.Column, _ int) string { return columnDefinition(c, t.View != nil) }))
	name := t.Name.String()
	if t.Name.Object == "" {
		name = types.JoinName(t.Format, labelOf(t))
	}
	lines := []string{"CREATE TABLE " + name + " " + columns, "USING " + t.Format}
	if t.View != nil {
		lines = []string{"CREATE VIEW " + types.JoinName(t.Name.Database, t.Name.Object) + " " + columns}
	}
	add := func(isThere bool, clause string) {
		if isThere {
			lines = append(lines, clause)
		}
	}
	add(len(t.Options) > 0, "OPTIONS "+pairs(t.Options))
	keys := lo.Map(t.Partitioning(), func(key versioned.Transform, _ int) string { return key.String() })
	add(len(keys) > 0, "PARTITIONED BY ("+strings.Join(keys, ", ")+")")
	if b := t.Buckets; b != nil {
		add(true, "CLUSTERED BY "+names(b.Columns))
		add(b.SortBy != nil, "SORTED BY "+names(b.SortBy))
		add(true, fmt.Sprintf("INTO %d BUCKETS", b.Count))
	}
	add(t.Comment != "", "COMMENT "+quoted(t.Comment))
	add(t.External, "LOCATION "+quoted(shownPath(t.Location)))
	add(len(t.Properties) > 0, "TBLPROPERTIES "+pairs(t.Properties))
	if t.View != nil {
		add(true, "AS "+t.View.SQL)
	}
	return strings.Join(lines, "\n") + "\n"
}

func columnDefinition(c catalog.Column, ofView bool) string {
	text := c.Definition()
	if ofView {
		text = types.QuoteIfNeeded(c.Name)
	}
	if c.Comment != "" {
		text += " COMMENT " + quoted(c.Comment)
	}
	return text
}
