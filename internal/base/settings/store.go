package settings

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
)

// Store is a session's configuration. It is safe for concurrent use.
type Store struct {
	mutex  sync.Mutex
	texts  map[string]string
	values Values
	logger *slog.Logger
	// OnCluster, set before any use, makes it take every spark.* key.
	OnCluster bool
}

// NewStore returns the default configuration. Warnings go to logger.
func NewStore(logger *slog.Logger) *Store {
	s := &Store{texts: make(map[string]string, len(known)), logger: logger}
	for key, setting := range known {
		s.texts[key] = setting.initial()
		_ = setting.parse(&s.values, s.texts[key]) // A test parses every default.
	}
	return s
}

// Defaults returns the default values.
func Defaults() Values { return NewStore(nil).Values() }

// Clone returns a store that starts with s's values.
func (s *Store) Clone() *Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return &Store{texts: maps.Clone(s.texts), values: s.values, logger: s.logger, OnCluster: s.OnCluster}
}

// Values returns a snapshot.
func (s *Store) Values() Values {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.values
}

// Set parses and stores a value. A bad value changes nothing.
func (s *Store) Set(key, text string) error {
	if err := s.checkForeign(key, text); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	values, err := s.values.With(map[string]string{key: text})
	if err != nil {
		return err
	}
	values.Given = lo.Assign(values.Given, map[string]string{key: text})
	s.texts[key], s.values = text, values
	return nil
}

// checkForeign decides about a key that is not among Gleed's own.
func (s *Store) checkForeign(key, text string) error {
	switch {
	case lo.HasKey(known, key), s.OnCluster && strings.HasPrefix(key, "spark."):
	case lo.HasKey(sparkKeys(), key):
		return sparkKeys()[key].check(key, text)
	case IsCatalogKey(key):
	case strings.HasPrefix(key, "spark.sql.") || !strings.HasPrefix(key, "spark."):
		return unknownKey(key)
	default:
		s.logger.Warn("gleed: the embedded engine ignores this setting", "key", key)
	}
	return nil
}

// Reset gives a key the value that it has in another store.
func (s *Store) Reset(key string, to *Store) error {
	if text, isGiven := to.Values().Given[key]; isGiven {
		return s.Set(key, text)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if setting, ok := known[key]; ok {
		s.texts[key] = setting.initial()
		_ = setting.parse(&s.values, s.texts[key]) // A test parses every default.
	} else {
		delete(s.texts, key)
	}
	s.values.Given = lo.OmitByKeys(s.values.Given, []string{key})
	return nil
}

// All returns the text of Gleed's own keys, and of any other that was set.
func (s *Store) All() map[string]string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.texts)
}

// Get returns a value as it was set, or its default.
func (s *Store) Get(key string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if text, ok := s.texts[key]; ok {
		return text, nil
	}
	if other, ok := sparkKeys()[key]; ok && !s.OnCluster {
		return other.value, nil
	}
	return "", unknownKey(key)
}

func unknownKey(key string) error {
	candidates := slices.Concat(keys(), slices.Sorted(maps.Keys(sparkKeys())))
	return errs.New("SQL_CONF_NOT_FOUND", "there is no setting `%s`.%s", key, errs.Suggest(key, candidates))
}
