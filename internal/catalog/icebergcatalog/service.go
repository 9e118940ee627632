package icebergcatalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

// service is a catalog that one of iceberg-go's clients reaches: a REST server, a database, Glue or Hive.
type service struct {
	name, kind string
	properties map[string]string
}

// clients has an icecatalog.Catalog for each clientKey, so that a session signs in once.
var clients sync.Map

type clientKey struct {
	session    context.Context //nolint:containedctx // It identifies the session.
	properties string
}

func (r *service) client(env *runenv.Env) (icecatalog.Catalog, error) {
	key := clientKey{env.Session, fmt.Sprintf("%q %q", r.name, r.properties)}
	if found, ok := clients.Load(key); ok {
		return found.(icecatalog.Catalog), nil
	}
	// The client renews its token under the context that it is made with, which so must outlast the action.
	ctx, cancel := context.WithCancel(env.Session)
	stop := context.AfterFunc(env.Ctx, cancel)
	// What is left unset, iceberg-go would take from a file of its own.
	properties := lo.Assign(map[string]string{"credential": "", "warehouse": ""}, lo.OmitByKeys(r.properties, []string{""}))
	properties["type"] = r.kind
	client, err := icecatalog.Load(ctx, r.name, properties)
	if !stop() || err != nil {
		cancel()
		return nil, lo.CoalesceOrEmpty(env.Err(), err)
	}
	clients.Store(key, client)
	env.OnSessionClose(func() error {
		defer cancel()
		clients.Delete(key)
		if closer, ok := client.(io.Closer); ok {
			return closer.Close()
		}
		return nil
	})
	return client, nil
}

// call makes requests. Its error names the catalog, and has none of its secrets.
func (r *service) call(env *runenv.Env, requests func(icecatalog.Catalog) error) error {
	client, err := r.client(env)
	if err == nil {
		err = requests(client)
	}
	switch {
	case err == nil || errs.ClassOf(err) != "":
		return err
	case env.Err() != nil:
		return env.Err()
	}
	uri, text := r.properties["uri"], err.Error()
	place := catalog.RedactURI(uri)
	if uri != "" {
		text = strings.ReplaceAll(text, uri, place)
	}
	for _, secret := range lo.Compact(append(strings.Split(r.properties["credential"], ":"), r.properties["token"])) {
		text = strings.ReplaceAll(text, secret, "(redacted)")
	}
	return errs.New("ICEBERG_CATALOG_FAILED", "the catalog `%s` at %s failed: %w", r.name, cmp.Or(place, r.kind),
		reworded{err, text})
}

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string        { return r.text }
func (r reworded) Is(target error) bool { return errors.Is(r.cause, target) }

// inOwnWords returns Gleed's error for an answer that has one.
func inOwnWords(err error, name catalog.Name) error {
	switch {
	case errors.Is(err, icecatalog.ErrNoSuchNamespace):
		return catalog.NoSuchDatabase(name.Database)
	case errors.Is(err, icecatalog.ErrNamespaceAlreadyExists):
		return databaseExists(name.Database)
	case errors.Is(err, icecatalog.ErrTableAlreadyExists):
		return catalog.TableExists(name)
	}
	return err
}

func identifierOf(name catalog.Name) table.Identifier { return []string{name.Database, name.Object} }

func (r *service) databaseNames(env *runenv.Env) (names []string, err error) {
	err = r.call(env, func(c icecatalog.Catalog) error {
		namespaces, err := c.ListNamespaces(env.Ctx, nil)
		names = lo.Map(namespaces, func(namespace table.Identifier, _ int) string { return strings.Join(namespace, ".") })
		return err
	})
	return names, err
}

const commentKey, locationKey = "comment", "location"

func (r *service) Database(env *runenv.Env, name string) (db *catalog.Database, err error) {
	err = r.call(env, func(c icecatalog.Catalog) error {
		properties, err := c.LoadNamespaceProperties(env.Ctx, []string{name})
		if err == nil {
			db = &catalog.Database{Name: name, Comment: properties[commentKey], Location: properties[locationKey]}
			db.Properties = lo.OmitByKeys(properties, []string{commentKey, locationKey})
		}
		return err
	})
	if errors.Is(err, icecatalog.ErrNoSuchNamespace) {
		return nil, nil
	}
	return db, err
}

func propertiesOf(db *catalog.Database) map[string]string {
	own := map[string]string{commentKey: db.Comment, locationKey: store.Redact(db.Location)}
	return lo.Assign(db.Properties, lo.OmitByValues(own, []string{""}))
}

func (r *service) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	return r.call(env, func(c icecatalog.Catalog) error {
		return inOwnWords(c.CreateNamespace(env.Ctx, []string{db.Name}, propertiesOf(&db)), catalog.Name{Database: db.Name})
	})
}

func (r *service) AlterDatabase(env *runenv.Env, name string, edit func(*catalog.Database)) error {
	db, err := r.Database(env, name)
	if db == nil {
		return lo.CoalesceOrEmpty(err, catalog.NoSuchDatabase(name))
	}
	before := propertiesOf(db)
	edit(db)
	after := propertiesOf(db)
	changed := lo.OmitBy(after, func(key, value string) bool { return lo.HasKey(before, key) && before[key] == value })
	return r.call(env, func(c icecatalog.Catalog) error {
		_, err := c.UpdateNamespaceProperties(env.Ctx, []string{name}, lo.Without(lo.Keys(before), lo.Keys(after)...), changed)
		return err
	})
}

func (r *service) dropEmptyDatabase(env *runenv.Env, name string) error {
	return r.call(env, func(c icecatalog.Catalog) error { return c.DropNamespace(env.Ctx, []string{name}) })
}

func (r *service) tableNames(env *runenv.Env, database string) (names []string, err error) {
	err = r.call(env, func(c icecatalog.Catalog) error {
		for identifier, err := range c.ListTables(env.Ctx, []string{database}) {
			if err != nil {
				return inOwnWords(err, catalog.Name{Database: database})
			}
			names = append(names, identifier[len(identifier)-1])
		}
		return nil
	})
	return names, err
}

func (r *service) takenNames(env *runenv.Env, database string) ([]string, error) {
	return r.tableNames(env, database)
}

func (r *service) rename(env *runenv.Env, from, to catalog.Name) error {
	return r.call(env, func(c icecatalog.Catalog) error {
		_, err := c.RenameTable(env.Ctx, identifierOf(from), identifierOf(to))
		return inOwnWords(err, to)
	})
}

// drop leaves the files, as Spark does.
func (r *service) drop(env *runenv.Env, name catalog.Name) error {
	return r.call(env, func(c icecatalog.Catalog) error { return c.DropTable(env.Ctx, identifierOf(name)) })
}
