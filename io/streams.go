package io

import (
	"cmp"
	"crypto/tls"

	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
)

// MaxFilesPerTrigger bounds how many files of a folder or a Delta table one batch of a stream reads. The files of one version
// of a change feed stay together.
func MaxFilesPerTrigger(n int) Option { return func(o *options) { o.MaxFilesPerTrigger = &n } }

// StartingVersion makes a new stream of a Delta table read only the rows that were added in that version or later. Without it,
// the stream first reads all that the table has.
func StartingVersion(version int64) Option { return func(o *options) { o.StartingVersion = &version } }

// SkipChangeCommits makes a stream of a Delta table pass over the versions that changed or deleted rows, which otherwise end it.
func SkipChangeCommits() Option { return func(o *options) { o.SkipChangeCommits = true } }

// Kafka describes a topic, or several that are separated by commas, as brokers are. It needs a blank import of io/kafka.
//
// Its columns are Spark's: key and value, which are binary, topic, partition, offset, timestamp and timestampType. Records of
// transactions are read once those are committed. A read takes StartingOffsets, FailOnDataLoss and IncludeHeaders, and a stream
// also MaxOffsetsPerTrigger. A write takes a column value, and perhaps key, headers, partition and, if the topic is empty,
// topic. Both take TLS and SASL.
func Kafka(brokers, topic string, opts ...Option) Dataset {
	return Dataset(storage.InKafka(brokers, topic, collect(opts)))
}

// StartingOffsets is "earliest", "latest", or Spark's JSON with an offset for each partition, such as {"orders":{"0":23,"1":-2}},
// where -2 is the earliest and -1 the latest. The default is latest for a new stream, and earliest for Read.
func StartingOffsets(offsets string) Option { return func(o *options) { o.StartingOffsets = &offsets } }

// MaxOffsetsPerTrigger bounds how many records one batch of a stream reads. The partitions share it by how far each is behind.
func MaxOffsetsPerTrigger(n int) Option { return func(o *options) { o.MaxOffsetsPerTrigger = &n } }

// FailOnDataLoss says whether a read of Kafka fails, as by default, or warns and goes on, if records that it has not read are
// gone.
func FailOnDataLoss(fail bool) Option { return func(o *options) { o.FailOnDataLoss = &fail } }

// IncludeHeaders adds the column headers to Kafka's, an array of structs of key and value.
func IncludeHeaders() Option { return func(o *options) { o.IncludeHeaders = true } }

// TLS encrypts the connections to Kafka. A nil config trusts the system's certificates.
func TLS(config *tls.Config) Option {
	return func(o *options) { o.TLS = cmp.Or(config.Clone(), new(tls.Config)) }
}

// SASL logs in to Kafka. The mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
func SASL(mechanism, user, password string) Option {
	return func(o *options) { o.SASL = &format.SASL{Mechanism: mechanism, User: user, Password: password} }
}
