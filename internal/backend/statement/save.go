package statement

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

func (r *runner) saveAsTable(c *command.SaveAsTable) {
	o := c.Options
	name, in := r.qualify(c.Name)
	existing := must(in.Table(r.env, name))
	table := catalog.Table{Name: name, Format: formatIn(in, format.Or(o.Format, ""))}
	if o.Format == nil && existing != nil && existing.IsVersioned() {
		table.Format = existing.Format
	}
	if table.IsVersioned() {
		r.saveVersioned(c, table, existing)
		return
	}
	check(checkSaveOptions(o))
	mode := strings.ToLower(format.Or(o.Mode, store.ErrorIfExists))
	keepsTable := mode == store.Append || mode == store.OverwritePartitions || o.ReplaceWhere != nil
	if existing == nil || !keepsTable {
		table.PartitionBy, table.Options = o.PartitionBy, storage.OptionsForSpark(o)
		must(format.NewSave(r.env, name.String(), o))
		if existing != nil && mode == store.Ignore {
			return
		}
		err := r.create(table, c.Query, mode == store.Overwrite && !keepsTable)
		if errs.ClassOf(err) != "TABLE_OR_VIEW_ALREADY_EXISTS" || !keepsTable {
			ignoring("TABLE_OR_VIEW_ALREADY_EXISTS", mode == store.Ignore, err)
			return
		}
		existing = r.relation(name.Parts()) // Another write has just made it.
	}
	checkAgrees(existing, o)
	r.insert(&command.Insert{Name: name.Parts(), ByName: true, Query: c.Query, Options: o})
}

func checkSaveOptions(o format.Options) error {
	return o.AllowOnly("SaveAsTable", "Format", "Mode", "PartitionBy", "ReplaceWhere", "Compression", "MaxRecordsPerFile",
		"Header", "Sep", "Quote", "Escape", "NullValue", "DecimalMark", "DateFormat", "TimestampFormat", "IgnoreNullFields")
}

// checkAgrees refuses options that would make files unlike those that a table has.
func checkAgrees(t *catalog.Table, o format.Options) {
	if o.Format != nil && !strings.EqualFold(*o.Format, t.Format) {
		fail("INCOMPATIBLE_DATA_FOR_TABLE", "the format of `%s` is %s, not %s", t.Name, t.Format, *o.Format)
	}
	if o.PartitionBy != nil && !slices.EqualFunc(o.PartitionBy, t.PartitionBy, strings.EqualFold) {
		fail("CONFLICTING_PARTITION_COLUMN_NAMES", "`%s` is partitioned by [%s], not by [%s]",
			t.Name, strings.Join(t.PartitionBy, ", "), strings.Join(o.PartitionBy, ", "))
	}
	has := storage.OptionsForSpark(must(storage.OptionsFromSpark(storage.Kind(t.Format), t.Options, true)))
	o.Compression, o.MaxRecordsPerFile = nil, nil
	for key, value := range storage.OptionsForSpark(o) {
		if has[key] != value {
			fail("INVALID_OPTIONS", "the option %s of `%s` is %q, so new rows cannot have %q", key, t.Name, has[key], value)
		}
	}
}
