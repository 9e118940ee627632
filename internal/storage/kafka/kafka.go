// Package kafka reads and writes topics. It joins no consumer group: a stream's offsets are in its checkpoint.
package kafka

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
)

// patience is how long brokers may be away, as in Spark.
const patience = 2 * time.Minute

var (
	headersType = types.Array(types.Struct(
		types.Field{Name: "key", Type: types.String}, types.Field{Name: "value", Type: types.Binary}))
	recordFields = []types.Field{
		{Name: "key", Type: types.Binary}, {Name: "value", Type: types.Binary}, {Name: "topic", Type: types.String},
		{Name: "partition", Type: types.Int}, {Name: "offset", Type: types.Long}, {Name: "timestamp", Type: types.Timestamp},
		{Name: "timestampType", Type: types.Int}, {Name: "headers", Type: headersType},
	}
)

// topics implements storage.Topic.
type topics struct {
	brokers    string
	names      []string
	options    format.Options
	connection []kgo.Opt
}

func splitList(list string) []string {
	return lo.Uniq(lo.Compact(lo.Map(strings.Split(list, ","), func(item string, _ int) string {
		return strings.TrimSpace(item)
	})))
}

// New is storage.NewTopic.
func New(brokers, names string, options format.Options) (storage.Topic, error) {
	seeds := splitList(brokers)
	if len(seeds) == 0 {
		return nil, errs.New("INVALID_OPTIONS", `Kafka needs the address of a broker, such as "localhost:9092"`)
	}
	t := &topics{brokers: brokers, names: splitList(names), options: options}
	t.connection = []kgo.Opt{
		kgo.SeedBrokers(seeds...), kgo.ClientID("gleed"), kgo.DisableClientMetrics(), kgo.MetadataMinAge(100 * time.Millisecond),
	}
	if options.TLS != nil {
		t.connection = append(t.connection, kgo.DialTLSConfig(options.TLS))
	}
	if options.SASL != nil {
		mechanism, err := mechanismOf(*options.SASL)
		if err != nil {
			return nil, err
		}
		t.connection = append(t.connection, kgo.SASL(mechanism))
	}
	return t, nil
}

func mechanismOf(login format.SASL) (sasl.Mechanism, error) {
	switch strings.ToUpper(login.Mechanism) {
	case "PLAIN":
		return plain.Auth{User: login.User, Pass: login.Password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: login.User, Pass: login.Password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: login.User, Pass: login.Password}.AsSha512Mechanism(), nil
	}
	return nil, errs.New("INVALID_OPTIONS", "the mechanism of SASL must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
}

func (t *topics) String() string { return "kafka [" + strings.Join(t.names, ",") + "]" }

func (t *topics) Fields() []types.Field {
	if t.options.IncludeHeaders {
		return recordFields
	}
	return slices.Clip(recordFields[:len(recordFields)-1])
}

func (t *topics) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(t.connection, more)...)
	return client, t.failed(err)
}

// failed names the topic and the brokers in an error. Nil stays nil.
func (t *topics) failed(err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return err
	}
	return errs.New("KAFKA_FAILED", "%s at %s: %w", t, t.brokers, err)
}
