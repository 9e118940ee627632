// Package storage joins stores, file formats and table layouts: it turns the description of a dataset into
// a plan's source or sink.
package storage

import (
	"fmt"

	"github.com/gleed/gleed/internal/storage/database"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// Kind is a file format, by Spark's name for it.
type Kind string

// The formats.
const (
	Parquet Kind = "parquet"
	CSV     Kind = "csv"
	Arrow   Kind = "arrow"
	JSON    Kind = "json"
	Text    Kind = "text"
	Avro    Kind = "avro"
)

// Dataset is a path with a format and options, or a table of a database. Its fields are private because io.Dataset is
// declared as this type.
type Dataset struct {
	kind    Kind
	path    string
	options format.Options
	table   *database.Location
	// brokers is for Kafka, whose path is a topic.
	brokers string
}

// New describes a dataset.
func New(kind Kind, path string, options format.Options) Dataset {
	return Dataset{kind: kind, path: path, options: options}
}

// InDatabase describes a table.
func InDatabase(table database.Location, options format.Options) Dataset {
	return Dataset{table: &table, options: options}
}

// Describe implements datasource.Files.
func (d Dataset) Describe() (kind, location string) {
	location = store.Redact(d.path)
	if more := len(d.options.Paths); more > 0 {
		location += fmt.Sprintf(", and %d more", more)
	}
	return string(d.kind), location
}

func (d Dataset) String() string {
	kind, location := d.Describe()
	return kind + " [" + location + "]"
}

// Options returns those that were given.
func (d Dataset) Options() format.Options { return d.options }
