package format

import (
	"math"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewSave checks the options that all writes share.
func NewSave(env *runenv.Env, path string, options Options) (store.Save, error) {
	s := store.Save{Path: path, Mode: strings.ToLower(Or(options.Mode, store.ErrorIfExists)), Single: options.SingleFile}
	if s.MaxRows = Or(options.MaxRecordsPerFile, env.MaxRecordsPerFile); s.MaxRows <= 0 || s.Single {
		s.MaxRows = math.MaxInt
	}
	partitioned := len(options.PartitionBy) > 0
	switch s.Mode {
	case store.ErrorIfExists, store.Append, store.Ignore:
	case "errorifexists":
		s.Mode = store.ErrorIfExists
	case store.Overwrite:
		if partitioned && env.DynamicOverwrite {
			s.Mode = store.OverwritePartitions
		}
	case store.OverwritePartitions:
		if !partitioned {
			return s, errs.New("INVALID_OPTIONS", "Mode(OverwritePartitions) needs PartitionBy; to replace all the data, give Mode(Overwrite)")
		}
	default:
		return s, errs.New("UNKNOWN_SAVE_MODE", "%q is not a save mode: use ErrorIfExists, Overwrite, OverwritePartitions, Append or Ignore", *options.Mode)
	}
	if s.Single && (partitioned || Or(options.MaxRecordsPerFile, 0) > 0) {
		return s, errs.New("INVALID_OPTIONS", "SingleFile makes one file, so it goes with neither PartitionBy nor MaxRecordsPerFile")
	}
	return s, nil
}
