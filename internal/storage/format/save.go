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
	s.FileID = options.FileID
	partitioned := len(options.PartitionBy) > 0
	switch s.Mode {
	case store.ErrorIfExists, store.Append, store.Ignore:
	case "errorifexists":
		s.Mode = store.ErrorIfExists
	case store.Overwrite:
		if partitioned && (env.DynamicOverwrite || options.ReplaceWhere != nil) {
			s.Mode = store.OverwritePartitions
		}
	case store.OverwritePartitions:
		if !partitioned {
			return s, errs.New("INVALID_OPTIONS", "Mode(OverwritePartitions) needs PartitionBy; to replace all the data, give Mode(Overwrite)")
		}
	case store.Upsert:
		return s, errs.New("INVALID_OPTIONS",
			"files have no keys, so Mode(Upsert) is for Delta, Iceberg and Database: see ReplaceWhere, or rewrite them")
	default:
		return s, errs.New("UNKNOWN_SAVE_MODE", "%q is not a save mode: use ErrorIfExists, Overwrite, OverwritePartitions, Append or Ignore", *options.Mode)
	}
	if err := CheckReplaceWhere(options); err != nil {
		return s, err
	}
	if options.ReplaceWhere != nil && !partitioned {
		return s, errs.New("INVALID_OPTIONS",
			"in a folder, ReplaceWhere is a condition on partition columns, so it needs PartitionBy")
	}
	if s.Single && (partitioned || Or(options.MaxRecordsPerFile, 0) > 0) {
		return s, errs.New("INVALID_OPTIONS",
			"SingleFile makes one file, as Writer does, so it goes with neither PartitionBy nor MaxRecordsPerFile")
	}
	return s, nil
}

// CheckReplaceWhere fails if that option comes with a mode that it does not apply to.
func CheckReplaceWhere(options Options) error {
	if options.ReplaceWhere != nil && !strings.EqualFold(Or(options.Mode, ""), store.Overwrite) {
		return errs.New("INVALID_OPTIONS", "ReplaceWhere says which rows an overwrite replaces, so it needs Mode(Overwrite)")
	}
	return nil
}
