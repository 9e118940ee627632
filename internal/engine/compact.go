package engine

import (
	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/hashtable"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// A cached column gets a dictionary if that has at most this many entries and bytes, and half as many as it has rows.
const (
	maxDictionaryEntries = 1 << 20
	maxDictionaryBytes   = 1 << 28
)

// compact lays rows out for the cache: in full batches, with one dictionary for each text column of few values.
// It returns their size too.
func compact(env *action.Env, schema []types.Field, batches []*vector.Batch) ([]*vector.Batch, int64, error) {
	rows, columnTypes := 0, make([]types.Type, len(schema))
	for _, b := range batches {
		rows += b.Rows
	}
	dictionaries := make([]*vector.Vector, len(schema))
	err := env.Each(len(schema), func(c int) error {
		if columnTypes[c] = schema[c].Type; columnTypes[c].Storage() == types.StoreBytes && rows > 0 {
			dictionaries[c] = encode(batches, c, min(maxDictionaryEntries, (rows+1)/2))
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	runs := fullBatches(batches)
	compacted := make([]*vector.Batch, len(runs))
	err = env.Each(len(runs), func(i int) error {
		var fresh *vector.Arena
		b := fresh.ConcatBatches(columnTypes, runs[i])
		for c, column := range b.Columns {
			if dictionaries[c] == nil {
				b.Columns[c] = fresh.Flatten(column)
			}
		}
		b.Origin = vector.Origin{Partition: runs[i][0].Partition}
		compacted[i], runs[i] = b.Freeze(), nil
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	var size int64
	for _, b := range compacted {
		size += b.Size()
	}
	for _, dictionary := range dictionaries {
		if dictionary != nil {
			size += dictionary.Size()
		}
	}
	return compacted, size, nil
}

// fullBatches groups neighbours of one partition into runs of about a morsel. It empties batches.
func fullBatches(batches []*vector.Batch) [][]*vector.Batch {
	var runs [][]*vector.Batch
	var rows, partition int
	var size int64
	for i, b := range batches {
		if runs == nil || rows+b.Rows > exec.MorselRows || size > vector.MaxBatchBytes || b.Partition != partition {
			runs, rows, size, partition = append(runs, nil), 0, 0, b.Partition
		}
		runs[len(runs)-1], rows, size = append(runs[len(runs)-1], b), rows+b.Rows, size+b.Size()
		batches[i] = nil
	}
	return runs
}

// encode replaces column c of the batches by codes and returns their dictionary, or nil if that would be too large.
func encode(batches []*vector.Batch, c, maxEntries int) *vector.Vector {
	table := hashtable.New([]types.Type{batches[0].Columns[c].Type})
	codes := make([][]int32, len(batches))
	for i, b := range batches {
		codes[i] = make([]int32, b.Rows)
		if table.Insert(b.Columns[c:c+1], codes[i]); table.Len() > maxEntries || table.Size() > maxDictionaryBytes {
			return nil
		}
	}
	dictionary := table.Keys(nil, 0, table.Len())[0].Freeze().WithoutNulls()
	var fresh *vector.Arena
	for i, b := range batches {
		coded := fresh.NewCodes(dictionary, b.Rows)
		copy(coded.Codes(), codes[i])
		coded.AddNulls(fresh.AnyNull(b.Columns[c : c+1]))
		b.Columns[c], codes[i] = coded, nil
	}
	return dictionary
}
