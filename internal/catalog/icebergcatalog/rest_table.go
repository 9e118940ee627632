package icebergcatalog

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/iceberg"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// restTable implements iceberg.Keeper.
type restTable struct {
	in   *restCatalog
	env  *runenv.Env
	name catalog.Name
	// location is the one that was asked for, if any.
	location string
}

func (r *restCatalog) keeper(env *runenv.Env, name catalog.Name, location string) (iceberg.Keeper, error) {
	return &restTable{r, env, name, location}, nil
}

func (t *restTable) String() string { return t.name.String() }

func (t *restTable) siteAt(location string) (iceberg.Site, error) {
	folder, err := store.OpenFolder(t.env, reachable(location, t.in.properties))
	return iceberg.Site{Folder: folder, Home: strings.TrimRight(store.Redact(location), "/")}, err
}

func (t *restTable) Load() (head *iceberg.Head, err error) {
	err = t.in.call(t.env, func(c *rest.Catalog) error {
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
func (t *restTable) Site() (iceberg.Site, error) {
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

// Create makes the table and its first rows appear together.
func (t *restTable) Create(metadata table.Metadata) error {
	if metadata.CurrentSnapshot() != nil {
		return t.Commit(nil, []table.Requirement{table.AssertCreate()}, creationOf(metadata))
	}
	return t.send(func(c *rest.Catalog) error {
		_, err := c.CreateTable(t.env.Ctx, identifierOf(t.name), metadata.CurrentSchema(),
			icecatalog.WithLocation(metadata.Location()), icecatalog.WithPartitionSpec(new(metadata.PartitionSpec())),
			icecatalog.WithProperties(metadata.Properties()))
		if errors.Is(err, icecatalog.ErrTableAlreadyExists) {
			return table.ErrCommitFailed
		}
		return err
	})
}

// creationOf returns the updates that make metadata of one snapshot from nothing. Its field ids stay as the files have them.
func creationOf(m table.Metadata) []table.Update {
	const lastAdded = -1
	updates := []table.Update{table.NewAssignUUIDUpdate(m.TableUUID()), table.NewUpgradeFormatVersionUpdate(m.Version())}
	for _, schema := range m.Schemas() {
		updates = append(updates, table.NewAddSchemaUpdate(schema))
	}
	return append(updates,
		table.NewSetCurrentSchemaUpdate(lastAdded),
		table.NewAddPartitionSpecUpdate(new(m.PartitionSpec()), true), table.NewSetDefaultSpecUpdate(lastAdded),
		table.NewAddSortOrderUpdate(new(m.SortOrder())), table.NewSetDefaultSortOrderUpdate(lastAdded),
		table.NewSetLocationUpdate(m.Location()), table.NewSetPropertiesUpdate(m.Properties()),
		table.NewAddSnapshotUpdate(m.CurrentSnapshot()),
		table.NewSetSnapshotRefUpdate(table.MainBranch, m.CurrentSnapshot().SnapshotID, table.BranchRef, 0, 0, 0))
}

func (t *restTable) Commit(_ *iceberg.Head, requirements []table.Requirement, updates []table.Update) error {
	return t.send(func(c *rest.Catalog) error {
		_, _, err := c.CommitTable(t.env.Ctx, identifierOf(t.name), requirements, updates)
		return err
	})
}

// refusals are the answers after which a commit has surely had no effect.
var refusals = []error{
	rest.ErrBadRequest, rest.ErrForbidden, rest.ErrUnauthorized, icecatalog.ErrNoSuchTable, icecatalog.ErrNoSuchNamespace,
}

func (t *restTable) send(commit func(*rest.Catalog) error) error {
	err := t.in.call(t.env, commit)
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return versioned.Refused(err)
	}
	return err
}
