package icebergcatalog

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/iceberg"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// serviceTable implements iceberg.Keeper.
type serviceTable struct {
	in   *service
	env  *runenv.Env
	name catalog.Name
	// location is the one that was asked for, if any.
	location string
}

func (r *service) keeper(env *runenv.Env, name catalog.Name, location string) (iceberg.Keeper, error) {
	return &serviceTable{r, env, name, location}, nil
}

func (t *serviceTable) String() string { return t.name.String() }

func (t *serviceTable) siteAt(location string) (iceberg.Site, error) {
	folder, err := store.OpenFolder(t.env, reachable(location, t.in.properties))
	return iceberg.Site{Folder: folder, Home: strings.TrimRight(store.Redact(location), "/")}, err
}

func (t *serviceTable) Load() (head *iceberg.Head, err error) {
	err = t.in.call(t.env, func(c icecatalog.Catalog) error {
		loaded, err := c.LoadTable(t.env.Ctx, identifierOf(t.name))
		if err == nil {
			head = &iceberg.Head{Metadata: loaded.Metadata(), File: loaded.MetadataLocation()}
			head.Site, err = t.siteAt(loaded.Location())
		}
		return err
	})
	switch {
	case err == nil:
		return head, nil
	case errors.Is(err, icecatalog.ErrNoSuchTable) || errors.Is(err, icecatalog.ErrNoSuchNamespace):
		return nil, nil
	}
	return nil, err
}

// Site chooses a folder that no other table has had, as one that was renamed or dropped keeps its own.
func (t *serviceTable) Site() (iceberg.Site, error) {
	db, err := t.in.Database(t.env, t.name.Database)
	if db == nil {
		return iceberg.Site{}, cmp.Or(err, catalog.NoSuchDatabase(t.name.Database))
	}
	own := t.name.Object + "-" + uuid.NewString()
	switch warehouse := store.WithoutFileScheme(t.in.properties["warehouse"]); {
	case t.location != "":
		return t.siteAt(t.location)
	case db.Location != "":
		return t.siteAt(below(db.Location, own))
	case store.IsURL(warehouse) || filepath.IsAbs(warehouse):
		return t.siteAt(below(warehouse, db.Name, own))
	}
	return iceberg.Site{}, errs.New("UNSUPPORTED_FEATURE",
		"the catalog does not tell where `%s` goes: give it or its database a LOCATION", t.name)
}

// Create makes the table and its first rows appear together, if the catalog is a REST server. The others would renumber the
// schema and the partitioning in such a commit, so there the rows follow.
func (t *serviceTable) Create(metadata table.Metadata) error {
	hasRows := metadata.CurrentSnapshot() != nil
	if hasRows && t.in.kind == "rest" {
		return t.Commit(nil, []table.Requirement{table.AssertCreate()}, creationOf(metadata))
	}
	created, err := t.createEmpty(metadata)
	if err != nil || !hasRows {
		return err
	}
	if !isNumberedAlike(created.Metadata(), metadata) {
		return versioned.Refused(errs.New("UNSUPPORTED_FEATURE",
			"the catalog has created `%s` with other ids than its rows were written for: insert them now", t.name))
	}
	isUntouched := []table.Requirement{
		table.AssertTableUUID(created.Metadata().TableUUID()), table.AssertRefSnapshotID(table.MainBranch, nil),
	}
	return t.Commit(nil, isUntouched, firstSnapshotOf(metadata))
}

func (t *serviceTable) createEmpty(metadata table.Metadata) (created *table.Table, err error) {
	err = t.send(func(c icecatalog.Catalog) error {
		created, err = c.CreateTable(t.env.Ctx, identifierOf(t.name), metadata.CurrentSchema(),
			icecatalog.WithLocation(metadata.Location()), icecatalog.WithPartitionSpec(new(metadata.PartitionSpec())),
			icecatalog.WithProperties(metadata.Properties()))
		if errors.Is(err, icecatalog.ErrTableAlreadyExists) {
			return table.ErrCommitFailed
		}
		return err
	})
	return created, err
}

func isNumberedAlike(a, b table.Metadata) bool {
	return a.CurrentSchema().ID == b.CurrentSchema().ID && a.CurrentSchema().Equals(b.CurrentSchema()) &&
		a.PartitionSpec().Equals(b.PartitionSpec())
}

func firstSnapshotOf(m table.Metadata) []table.Update {
	return []table.Update{
		table.NewAddSnapshotUpdate(m.CurrentSnapshot()),
		table.NewSetSnapshotRefUpdate(table.MainBranch, m.CurrentSnapshot().SnapshotID, table.BranchRef, 0, 0, 0),
	}
}

// creationOf returns the updates that make metadata of one snapshot from nothing. Its field ids stay as the files have them.
func creationOf(m table.Metadata) []table.Update {
	const lastAdded = -1
	updates := []table.Update{table.NewAssignUUIDUpdate(m.TableUUID()), table.NewUpgradeFormatVersionUpdate(m.Version())}
	for _, schema := range m.Schemas() {
		updates = append(updates, table.NewAddSchemaUpdate(schema))
	}
	updates = append(updates,
		table.NewSetCurrentSchemaUpdate(lastAdded),
		table.NewAddPartitionSpecUpdate(new(m.PartitionSpec()), true), table.NewSetDefaultSpecUpdate(lastAdded),
		table.NewAddSortOrderUpdate(new(m.SortOrder())), table.NewSetDefaultSortOrderUpdate(lastAdded),
		table.NewSetLocationUpdate(m.Location()), table.NewSetPropertiesUpdate(m.Properties()))
	return append(updates, firstSnapshotOf(m)...)
}

func (t *serviceTable) Commit(_ *iceberg.Head, requirements []table.Requirement, updates []table.Update) error {
	if t.in.kind != "rest" {
		requirements = lo.Map(requirements, func(r table.Requirement, _ int) table.Requirement { return checkedHere{r} })
	}
	return t.send(func(c icecatalog.Catalog) error {
		_, _, err := c.CommitTable(t.env.Ctx, identifierOf(t.name), requirements, updates)
		return err
	})
}

// checkedHere is a requirement that a client checks itself. If it fails, another writer came first, as a REST server would say.
type checkedHere struct{ table.Requirement }

func (r checkedHere) Validate(metadata table.Metadata) error {
	if err := r.Requirement.Validate(metadata); err != nil {
		return fmt.Errorf("%w: %w", table.ErrCommitFailed, err)
	}
	return nil
}

// refusals are the answers after which a commit has surely had no effect.
var refusals = []error{
	rest.ErrBadRequest, rest.ErrForbidden, rest.ErrUnauthorized, icecatalog.ErrNoSuchTable, icecatalog.ErrNoSuchNamespace,
}

func (t *serviceTable) send(commit func(icecatalog.Catalog) error) error {
	err := t.in.call(t.env, commit)
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return versioned.Refused(err)
	}
	return err
}
