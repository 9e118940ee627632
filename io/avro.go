package io

import "github.com/gleed/gleed/internal/storage"

// Avro describes Avro object container files. Reading takes Schema and AvroSchema. Writing takes AvroSchema, RecordName,
// RecordNamespace, the options of every write, and Compression, which is "snappy" (the default), "deflate", "zstandard"
// or "uncompressed".
func Avro(path string, opts ...Option) Dataset { return describe(storage.Avro, path, opts) }

// AvroSchema gives an Avro record schema, in JSON. A read resolves each file's schema against it, so that a field that a
// file lacks gets its default. A write uses it in place of the one that it derives from the columns.
func AvroSchema(json string) Option { return func(o *options) { o.AvroSchema = &json } }

// RecordName names the record of the Avro schema that a write derives. The default is "topLevelRecord".
func RecordName(name string) Option { return func(o *options) { o.RecordName = &name } }

// RecordNamespace sets the namespace of the Avro schema that a write derives. By default it has none.
func RecordNamespace(namespace string) Option {
	return func(o *options) { o.RecordNamespace = &namespace }
}
