package storage

import (
	"encoding/json"
	"strconv"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// Kafka is the kind of a topic.
const Kafka Kind = "kafka"

// Topic is Kafka's side of a dataset.
type Topic interface {
	datasource.Sink
	Fields() []types.Field
	// Open returns the records that are there now.
	Open(env *runenv.Env) (datasource.Table, error)
	Follow(env *runenv.Env, position json.RawMessage) (datasource.Follower, error)
}

// NewTopic is set by the package that links a client. It touches no broker.
var NewTopic = func(_, _ string, _ format.Options) (Topic, error) {
	return nil, errs.New("UNSUPPORTED_FEATURE", `Kafka needs one more import: _ "github.com/gleed/gleed/io/kafka"`)
}

// InKafka describes a topic.
func InKafka(brokers, topic string, options format.Options) Dataset {
	return Dataset{kind: Kafka, path: topic, brokers: brokers, options: options}
}

// topic takes the options that apply, beside those of a connection.
func (d Dataset) topic(o format.Options, use string, allowed ...string) (Topic, error) {
	if err := o.AllowOnly(use, append(allowed, "TLS", "SASL")...); err != nil {
		return nil, err
	}
	return NewTopic(d.brokers, d.path, o)
}

type topicSource struct{ Dataset }

func (s topicSource) Open(env *runenv.Env) (datasource.Table, error) {
	topic, err := s.topic(s.options, "reading Kafka", "StartingOffsets", "FailOnDataLoss", "IncludeHeaders")
	if err != nil {
		return nil, err
	}
	return topic.Open(env)
}

type topicSink struct{ Dataset }

func (s topicSink) Begin(env *runenv.Env, schema []types.Field) (datasource.Write, error) {
	topic, err := s.topic(s.options, "writing Kafka", "Mode")
	if err != nil {
		return nil, err
	}
	return topic.Begin(env, schema)
}

func (s *stream) ofTopic(o format.Options) {
	// Only the embedded engine asks, so a program for a cluster links no client.
	topic, err := s.topic(o, "a stream of Kafka", "StartingOffsets", "FailOnDataLoss", "IncludeHeaders", "MaxOffsetsPerTrigger")
	s.findFields = func(*runenv.Env) ([]types.Field, error) {
		if err != nil {
			return nil, err
		}
		return topic.Fields(), nil
	}
	s.follow = func(env *runenv.Env, position json.RawMessage, _ func()) (datasource.Follower, error) {
		return topic.Follow(env, position)
	}
}

func (d Dataset) topicForSpark() (ForSpark, error) {
	o := d.options
	if o.TLS != nil || o.SASL != nil {
		return ForSpark{}, errs.New("UNSUPPORTED_FEATURE", "a cluster has its own keys, so it takes neither TLS nor SASL: "+
			"set its spark.kafka.clusters settings, or use the embedded engine")
	}
	given := map[string]string{
		"kafka.bootstrap.servers": d.brokers, "subscribe": d.path, "topic": d.path, "kafka.isolation.level": "read_committed",
		"includeHeaders": strconv.FormatBool(o.IncludeHeaders),
		"failOnDataLoss": strconv.FormatBool(format.Or(o.FailOnDataLoss, true)),
	}
	if o.StartingOffsets != nil {
		given["startingOffsets"] = *o.StartingOffsets
	}
	return ForSpark{Format: string(Kafka), Options: given, Mode: store.Append}, nil
}
