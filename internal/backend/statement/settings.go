package statement

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/store"
)

const settingSchema = "key string, value string"

var secretKey = regexp.MustCompile(`(?i)secret|password|token|access[.]?key|credential|[.]header[.]|[.]key$`)

func redacted(key, value string) string {
	if secretKey.MatchString(key) {
		return "*********(redacted)"
	}
	switch {
	case settings.IsCatalogKey(key) && strings.HasSuffix(key, ".uri"):
		return catalog.RedactURI(value)
	case settings.IsCatalogKey(key):
		return store.Redact(value)
	}
	return value
}

func pairRows(pairs map[string]string) [][]any {
	return lo.Map(slices.Sorted(maps.Keys(pairs)), func(key string, _ int) []any { return []any{key, redacted(key, pairs[key])} })
}

// isHosts reports whether only the program, and not SQL, may change a key. Where SQL may not name a path, it is not trusted with
// the host's resources either.
func (r *runner) isHosts(key string) bool {
	isSQLs := strings.HasPrefix(key, "spark.sql.") && key != settings.SQLOnFiles && !settings.IsCatalogKey(key)
	return key == settings.WarehouseDir || !r.env.SQLOnFiles && !isSQLs
}

func (r *runner) checkModifiable(key string) {
	if r.isHosts(key) {
		fail("CANNOT_MODIFY_CONFIG", "SQL may not change %s: set it from Go", key)
	}
}

func (r *runner) set(c *command.Set) unresolved.Node {
	switch {
	case c.All:
		return r.table(settingSchema, pairRows(r.Settings.All()))
	case c.Key == "":
		return r.table(settingSchema, pairRows(r.Settings.Values().Given))
	case c.Value != nil:
		if variable, _ := r.names.Variable([]string{c.Key}); variable != nil {
			fail("UNSUPPORTED_FEATURE", "`%s` is a variable: use SET VAR", c.Key)
		}
		r.checkModifiable(c.Key)
		check(r.Settings.Set(c.Key, *c.Value))
	}
	return r.table(settingSchema, pairRows(map[string]string{c.Key: must(r.Settings.Get(c.Key))}))
}

func (r *runner) reset(c *command.Reset) {
	keys := lo.Reject(lo.Keys(r.Settings.Values().Given), func(key string, _ int) bool { return r.isHosts(key) })
	if c.Key != "" {
		r.checkModifiable(c.Key)
		if r.cluster == nil {
			must(r.Settings.Get(c.Key))
		}
		keys = []string{c.Key}
	}
	for _, key := range keys {
		check(r.Settings.Reset(key, r.Initial))
	}
}

func (r *runner) setTimeZone(c *command.SetTimeZone) unresolved.Node {
	zone := time.Local.String()
	if c.Zone != nil {
		switch value := r.valueOf(c.Zone); {
		case value.Type.Kind == types.KindString && !value.IsNull(0):
			zone = value.Str(0)
		case value.Type.Kind == types.KindDayTime && !value.IsNull(0):
			zone = offsetText(time.Duration(value.Integer(0)) * time.Microsecond)
		default:
			fail("INVALID_SQL_SYNTAX", "SET TIME ZONE takes a string, an interval or LOCAL")
		}
	} else if zone == "Local" {
		zone = cmp.Or(os.Getenv("TZ"), time.Now().Format("-07:00")) // Go does not tell the name of the host's zone.
	}
	return r.set(&command.Set{Key: settings.SessionTimeZone, Value: &zone})
}

func offsetText(offset time.Duration) string {
	if offset.Abs() > 18*time.Hour || offset%time.Second != 0 {
		fail("INVALID_INTERVAL_FORMAT", "the offset of a zone is whole seconds, and at most 18 hours")
	}
	text := time.Unix(0, 0).In(time.FixedZone("", int(offset.Seconds()))).Format("-07:00:00")
	return strings.TrimSuffix(text, ":00")
}

func (r *runner) use(c *command.Use) {
	var name catalog.Name
	switch {
	case r.cluster != nil:
		name = must(r.cluster.Use(r.env, r.text, r.names))
	case c.IsCatalog && strings.EqualFold(c.Name[0], r.names.Catalog):
		return
	case c.IsCatalog:
		name = catalog.Name{Catalog: strings.ToLower(c.Name[0]), Database: catalog.DefaultDatabase}
		must(r.names.Open(name.Catalog))
	default:
		name, _, _ = r.database(c.Name)
	}
	check(r.Names.Update(func(names *catalog.Snapshot) error {
		names.Catalog, names.Database = name.Catalog, name.Database
		return nil
	}))
}
