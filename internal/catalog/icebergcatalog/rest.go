package icebergcatalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

// restCatalog is a server of Iceberg's REST protocol.
type restCatalog struct {
	name       string
	properties map[string]string
}

// clients has a *rest.Catalog for each clientKey, so that a session signs in once.
var clients sync.Map

type clientKey struct {
	session    context.Context //nolint:containedctx // It identifies the session.
	properties string
}

func (r *restCatalog) client(env *runenv.Env) (*rest.Catalog, error) {
	key := clientKey{env.Session, fmt.Sprintf("%q", r.properties)}
	if found, ok := clients.Load(key); ok {
		return found.(*rest.Catalog), nil
	}
	// The client renews its token under the context that it is made with, which so must outlast the action.
	ctx, cancel := context.WithCancel(env.Session)
	stop := context.AfterFunc(env.Ctx, cancel)
	// What is left unset, iceberg-go would take from a file of its own.
	properties := lo.Assign(map[string]string{"credential": "", "warehouse": ""}, lo.OmitByKeys(r.properties, []string{""}))
	properties["type"] = "rest"
	loaded, err := icecatalog.Load(ctx, r.name, properties)
	if !stop() || err != nil {
		cancel()
		return nil, lo.CoalesceOrEmpty(env.Err(), err)
	}
	client := loaded.(*rest.Catalog)
	clients.Store(key, client)
	env.OnSessionClose(func() error {
		defer cancel()
		clients.Delete(key)
		return client.Close()
	})
	return client, nil
}

// call makes requests. Its error names the catalog, and has none of its secrets.
func (r *restCatalog) call(env *runenv.Env, requests func(*rest.Catalog) error) error {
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
	uri := r.properties["uri"]
	text := strings.ReplaceAll(err.Error(), uri, store.Redact(uri))
	for _, secret := range lo.Compact(append(strings.Split(r.properties["credential"], ":"), r.properties["token"])) {
		text = strings.ReplaceAll(text, secret, "(redacted)")
	}
	return errs.New("ICEBERG_CATALOG_FAILED", "the catalog `%s` at %s failed: %w", r.name, store.Redact(uri), reworded{err, text})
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

func (r *restCatalog) databaseNames(env *runenv.Env) (names []string, err error) {
	err = r.call(env, func(c *rest.Catalog) error {
		namespaces, err := c.ListNamespaces(env.Ctx, nil)
		names = lo.Map(namespaces, func(namespace table.Identifier, _ int) string { return strings.Join(namespace, ".") })
		return err
	})
	return names, err
}

const commentKey, locationKey = "comment", "location"

func (r *restCatalog) Database(env *runenv.Env, name string) (db *catalog.Database, err error) {
	err = r.call(env, func(c *rest.Catalog) error {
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

func (r *restCatalog) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	return r.call(env, func(c *rest.Catalog) error {
		return inOwnWords(c.CreateNamespace(env.Ctx, []string{db.Name}, propertiesOf(&db)), catalog.Name{Database: db.Name})
	})
}

func (r *restCatalog) AlterDatabase(env *runenv.Env, name string, edit func(*catalog.Database)) error {
	db, err := r.Database(env, name)
	if db == nil {
		return lo.CoalesceOrEmpty(err, catalog.NoSuchDatabase(name))
	}
	before := propertiesOf(db)
	edit(db)
	after := propertiesOf(db)
	changed := lo.OmitBy(after, func(key, value string) bool { return lo.HasKey(before, key) && before[key] == value })
	return r.call(env, func(c *rest.Catalog) error {
		_, err := c.UpdateNamespaceProperties(env.Ctx, []string{name}, lo.Without(lo.Keys(before), lo.Keys(after)...), changed)
		return err
	})
}

func (r *restCatalog) dropEmptyDatabase(env *runenv.Env, name string) error {
	return r.call(env, func(c *rest.Catalog) error { return c.DropNamespace(env.Ctx, []string{name}) })
}

func (r *restCatalog) tableNames(env *runenv.Env, database string) (names []string, err error) {
	err = r.call(env, func(c *rest.Catalog) error {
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

func (r *restCatalog) takenNames(env *runenv.Env, database string) ([]string, error) {
	return r.tableNames(env, database)
}

func (r *restCatalog) rename(env *runenv.Env, from, to catalog.Name) error {
	return r.call(env, func(c *rest.Catalog) error {
		_, err := c.RenameTable(env.Ctx, identifierOf(from), identifierOf(to))
		return inOwnWords(err, to)
	})
}

// drop leaves the files, as Spark does.
func (r *restCatalog) drop(env *runenv.Env, name catalog.Name) error {
	return r.call(env, func(c *rest.Catalog) error { return c.DropTable(env.Ctx, identifierOf(name)) })
}
