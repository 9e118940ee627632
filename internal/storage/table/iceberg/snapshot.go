package iceberg

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const (
	commentKey    = "comment"
	encryptionKey = "encryption.key-id"
	// txnPrefix starts the properties that have each application's version. They outlast the snapshots.
	txnPrefix = "gleed.txn."
	// noSnapshot is the version of a table that has never had rows.
	noSnapshot = -1
)

// snapshot implements versioned.Snapshot.
type snapshot struct {
	env  *runenv.Env
	head *Head
	// own is nil if the table has never had rows.
	own *table.Snapshot
	// isPast is set if it was asked for by its id or time, and so has the schema of that time.
	isPast     bool
	schema     *iceberg.Schema
	stored     []types.Field
	definition *versioned.Definition
	listing    func() (*versioned.Listing, error)
}

func newSnapshot(env *runenv.Env, head *Head, at versioned.At) (s *snapshot, err error) {
	s = &snapshot{env: env, head: head, schema: head.CurrentSchema(), isPast: at != versioned.At{}}
	if s.own, err = head.find(at); err != nil {
		return nil, err
	}
	if s.isPast && s.own.SchemaID != nil {
		s.schema, _ = lo.Find(head.Schemas(), func(schema *iceberg.Schema) bool { return schema.ID == *s.own.SchemaID })
	}
	if s.schema == nil {
		return nil, corrupt(head.File, errors.New("it lacks the schema of the snapshot"))
	}
	if s.stored, err = storedFields(s.schema.Fields()); err != nil {
		return nil, err
	}
	s.definition, s.listing = definitionOf(head, s.schema, s.stored), sync.OnceValues(s.list)
	return s, nil
}

func (h *Head) find(at versioned.At) (found *table.Snapshot, err error) {
	switch {
	case at.Version != nil:
		if found = h.SnapshotByID(*at.Version); found == nil {
			err = errs.New("VERSION_NOT_FOUND", "the table at %s has no snapshot with the id %d", h.Location(), *at.Version)
		}
	case at.Time != nil:
		if found = open(h.Metadata, nil).SnapshotAsOf(at.Time.UnixMilli(), true); found == nil {
			err = errs.New("VERSION_NOT_FOUND", "the table at %s has no snapshot from %s or before",
				h.Location(), at.Time.UTC().Format(time.RFC3339Nano))
		}
	default:
		found = h.CurrentSnapshot()
	}
	return found, err
}

// Definition returns the table's present one. It has no columns if one of them has a type that Gleed lacks.
func (h *Head) Definition() *versioned.Definition {
	stored, _ := storedFields(h.CurrentSchema().Fields())
	return definitionOf(h, h.CurrentSchema(), stored)
}

func definitionOf(metadata table.Metadata, schema *iceberg.Schema, stored []types.Field) *versioned.Definition {
	properties := metadata.Properties()
	return &versioned.Definition{
		Columns:     declared(stored),
		PartitionBy: transformsOf(metadata.PartitionSpec(), schema),
		Comment:     properties[commentKey],
		Properties: lo.OmitBy(map[string]string(properties), func(key, _ string) bool {
			return key == commentKey || strings.HasPrefix(key, txnPrefix)
		}),
	}
}

func idOf(s *table.Snapshot) int64 {
	if s == nil {
		return noSnapshot
	}
	return s.SnapshotID
}

func (s *snapshot) Version() int64                       { return idOf(s.own) }
func (s *snapshot) Definition() *versioned.Definition    { return s.definition }
func (s *snapshot) Listing() (*versioned.Listing, error) { return s.listing() }
func (s *snapshot) LastTxn(app string) (int64, bool)     { return s.head.lastTxn(app) }

func (h *Head) lastTxn(app string) (version int64, ok bool) {
	version, err := strconv.ParseInt(h.Properties()[txnPrefix+app], 10, 64)
	return version, err == nil
}

func (h *Head) checkNotEncrypted() error {
	if h.Properties()[encryptionKey] != "" {
		return unsupported("the table at %s uses encryption, which is not supported", h.Location())
	}
	return nil
}
