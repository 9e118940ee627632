package analyze

import (
	"cmp"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (a *analyzer) versionedSource(t *catalog.Table) versioned.Source {
	names := a.names
	return versioned.Source{
		Format: strings.ToLower(t.Format), Location: store.Redact(t.Location),
		Table: func(env *runenv.Env) (versioned.Table, error) { return names.OpenVersioned(env, t) },
	}
}

// earlierVersion resolves a table with AS OF, or its change feed.
func (a *analyzer) earlierVersion(n *unresolved.TableName) (*scope, error) {
	t, err := a.versionedTable(n.Parts)
	if err != nil {
		return nil, err
	}
	source := a.versionedSource(t)
	if source.At, err = a.version(n.At); err != nil {
		return nil, err
	}
	if n.ChangesFrom != nil {
		source.ChangesFrom = new(versioned.At)
		if *source.ChangesFrom, err = a.version(n.ChangesFrom); err != nil {
			return nil, err
		}
	}
	s, err := a.read(&unresolved.Read{Source: source})
	if err != nil {
		return nil, err
	}
	return s.qualified(n.Parts...), nil
}

func (a *analyzer) versionedTable(parts []string) (*catalog.Table, error) {
	t, err := a.names.Table(a.action, parts)
	switch {
	case err != nil:
		return nil, err
	case a.names.View(parts) != nil:
		t = &catalog.Table{}
	case t != nil:
		a.dependOnTable(t)
	case len(parts) == 2 && catalog.IsFormat(parts[0]):
		if err := catalog.CheckPathsAllowed(a.action); err != nil && !a.names.IsStored() {
			return nil, err
		}
		t = &catalog.Table{Format: parts[0], Location: parts[1]}
	default:
		return nil, a.names.NoSuchTable(a.action, parts)
	}
	if !t.IsVersioned() {
		return nil, errs.New("UNSUPPORTED_FEATURE", "`%s` has no earlier versions: only Delta and Iceberg tables do",
			types.JoinName(parts...))
	}
	return t, nil
}

func (a *analyzer) version(written *unresolved.AsOf) (versioned.At, error) {
	return Version(written, func(e unresolved.Expr) (*vector.Vector, error) {
		return a.constant(e, "INVALID_TIME_TRAVEL_SPEC", "a table's version")
	})
}

// Version returns the version that was written, or the latest for nil.
func Version(written *unresolved.AsOf, valueOf func(unresolved.Expr) (*vector.Vector, error)) (at versioned.At, err error) {
	if written == nil {
		return at, nil
	}
	given := cmp.Or(written.Version, written.Time)
	value, err := valueOf(given)
	if err != nil {
		return at, err
	}
	isNumber := written.Time == nil || written.Version != nil && value.Type.IsIntegral()
	wanted, description, fits := types.Timestamp, "a valid timestamp", value.Type.IsDatetime()
	if isNumber {
		wanted, description, fits = types.Long, "a whole number", value.Type.IsIntegral()
	}
	fits = fits || value.Type.Kind == types.KindString
	if fits {
		value, err = valueOf(&unresolved.Cast{Input: &unresolved.Literal{Value: value}, To: wanted, Try: true})
	}
	switch {
	case err != nil:
		return at, err
	case !fits || value.IsNull(0):
		return at, errs.New("INVALID_TIME_TRAVEL_SPEC", "AS OF needs %s", description)
	case isNumber:
		return versioned.At{Version: new(value.Integer(0))}, nil
	}
	return versioned.At{Time: new(time.UnixMicro(value.Integer(0)))}, nil
}
