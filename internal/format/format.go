// Package format turns the description of a dataset into a plan's source or sink.
package format

import (
	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
)

// Kind is a file format, by Spark's name for it.
type Kind string

// The formats.
const (
	Parquet Kind = "parquet"
	CSV     Kind = "csv"
)

// Dataset is a path with a format and options. Its fields are private because io.Dataset is declared as this type.
type Dataset struct {
	kind    Kind
	path    string
	options files.Options
}

// New describes a dataset.
func New(kind Kind, path string, options files.Options) Dataset { return Dataset{kind, path, options} }

func (d Dataset) String() string { return string(d.kind) + " [" + d.path + "]" }

// NewSink returns a sink that stages a write and then commits it.
func NewSink(d Dataset) plan.Sink { return d }

// Begin fails: no format is registered.
func (d Dataset) Begin(*action.Env, []types.Field) (plan.Write, error) {
	return nil, errs.New("DATA_SOURCE_NOT_FOUND", "no writer for %s", d)
}
