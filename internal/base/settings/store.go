package settings

import (
	"log/slog"
	"maps"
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
	setting, isKnown := known[key]
	if !isKnown && (!s.OnCluster || !strings.HasPrefix(key, "spark.")) {
		if strings.HasPrefix(key, "spark.sql.") || !strings.HasPrefix(key, "spark.") {
			return unknownKey(key)
		}
		s.logger.Warn("gleed: the embedded engine ignores this setting", "key", key)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if isKnown {
		values := s.values
		if err := setting.parse(&values, text); err != nil {
			return errs.New("INVALID_CONF_VALUE", "%q is not a valid value for %s: %w", text, key, err)
		}
		s.values = values
	}
	s.texts[key], s.values.Given = text, lo.Assign(s.values.Given, map[string]string{key: text})
	return nil
}

// Get returns a value as it was set, or its default.
func (s *Store) Get(key string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	text, ok := s.texts[key]
	if !ok {
		return "", unknownKey(key)
	}
	return text, nil
}

func unknownKey(key string) error {
	return errs.New("SQL_CONF_NOT_FOUND", "there is no setting `%s`.%s", key, errs.Suggest(key, keys()))
}
