package storage

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// stream is a dataset that ReadStream follows.
type stream struct {
	Dataset
	// limits has the options of streams, which the dataset's own then lack.
	limits format.Streaming
	follow func(env *runenv.Env, position json.RawMessage, wake func()) (datasource.Follower, error)
	// findFields is called until it has succeeded.
	findFields func(env *runenv.Env) ([]types.Field, error)
	fields     atomic.Pointer[[]types.Field]
}

// NewStream returns the source of ReadStream.
func NewStream(d Dataset) (datasource.Stream, error) {
	s := &stream{Dataset: d, limits: d.options.Streaming}
	s.options.Streaming = format.Streaming{}
	if min(format.Or(s.limits.MaxFilesPerTrigger, 1), format.Or(s.limits.MaxOffsetsPerTrigger, 1)) < 1 {
		return nil, errs.New("INVALID_OPTIONS", "MaxFilesPerTrigger and MaxOffsetsPerTrigger must be at least 1")
	}
	switch {
	case d.table != nil || d.kind == Iceberg:
		return nil, errs.New("UNSUPPORTED_FEATURE", "ReadStream takes a folder of files, a Delta table or a Kafka topic: "+
			"read anything else with Read, as the static side of a join")
	case d.kind == Delta:
		return s, s.ofTable(d.options)
	case d.kind == Kafka:
		s.ofTopic(d.options)
		return s, nil
	}
	return s, s.ofFiles()
}

func (s *stream) Open(env *runenv.Env) (datasource.Table, error) {
	if s.fields.Load() == nil {
		fields, err := s.findFields(env)
		if err != nil {
			return nil, err
		}
		s.fields.CompareAndSwap(nil, &fields)
	}
	return datasource.Pending{Stream: s, Fields: *s.fields.Load()}, nil
}

// Identity has no address of a server, which may move.
func (s *stream) Identity() string {
	place := store.Redact(s.path)
	if s.kind != Kafka {
		place = path.Clean(filepath.ToSlash(place))
	}
	if s.options.ChangeFeed != nil {
		return "the changes of " + string(s.kind) + " [" + place + "]"
	}
	return string(s.kind) + " [" + place + "]"
}

func (s *stream) Follow(env *runenv.Env, position json.RawMessage, wake func()) (datasource.Follower, error) {
	return s.follow(env, position, wake)
}

func (s *stream) ofTable(o format.Options) error {
	if o.ChangeFeed != nil && (o.StartingVersion != nil || o.SkipChangeCommits) {
		return errs.New("INVALID_OPTIONS",
			"ChangeFeed has its own first version, and every change, so it takes neither StartingVersion nor SkipChangeCommits")
	}
	followed := versioned.Stream{
		Location: store.Redact(s.path), ChangesFrom: o.ChangeFeed, Streaming: s.limits,
		Table: s.openTable,
	}
	s.findFields = followed.Fields
	s.follow = func(_ *runenv.Env, position json.RawMessage, _ func()) (datasource.Follower, error) {
		return followed.Follow(position)
	}
	return cmp.Or(CheckTableOptions(s.kind, s.options, false),
		o.AllowOnly("a stream of delta", "ChangeFeed", "StartingVersion", "SkipChangeCommits", "MaxFilesPerTrigger"))
}

// ForSpark implements Described.
func (s *stream) ForSpark(env *runenv.Env, _ bool) (ForSpark, error) {
	described, err := s.Dataset.ForSpark(env, false)
	if err != nil {
		return described, err
	}
	caps := map[string]*int{
		"maxFilesPerTrigger": s.limits.MaxFilesPerTrigger, "maxOffsetsPerTrigger": s.limits.MaxOffsetsPerTrigger,
	}
	for name, value := range caps {
		if value != nil {
			described.Options[name] = strconv.Itoa(*value)
		}
	}
	if s.limits.StartingVersion != nil {
		described.Options["startingVersion"] = strconv.FormatInt(*s.limits.StartingVersion, 10)
	}
	if s.limits.SkipChangeCommits {
		described.Options["skipChangeCommits"] = "true"
	}
	return described, nil
}
