package functions

import "math/rand/v2"

// seeded fixes a seed now if none is given, so that every action on a frame sees the same values, as in Spark.
func seeded(name string, args, seed []any) Column {
	if len(seed) == 0 {
		seed = []any{rand.Int64()}
	}
	return callOptional(name, args, seed...)
}

// Rand returns a random number from 0 up to 1. A seed may be given.
func Rand(seed ...any) Column { return seeded("rand", nil, seed) }

// Randn returns a random number from the standard normal distribution.
func Randn(seed ...any) Column { return seeded("randn", nil, seed) }

// Uniform returns a random number from low up to high, which are constants, of their type.
func Uniform(low, high any, seed ...any) Column { return seeded("uniform", []any{low, high}, seed) }

// Randstr returns a random string of letters and digits, of a constant length.
func Randstr(length any, seed ...any) Column { return seeded("randstr", []any{length}, seed) }

// UUID returns a random version 4 UUID.
func UUID(seed ...any) Column { return seeded("uuid", nil, seed) }

// MonotonicallyIncreasingID returns unique numbers that increase with the rows, with gaps.
func MonotonicallyIncreasingID() Column { return call("monotonically_increasing_id") }

// SparkPartitionID returns the number of the row's partition.
func SparkPartitionID() Column { return call("spark_partition_id") }

// InputFileName returns the path of the file that the row was read from, or an empty string.
func InputFileName() Column { return call("input_file_name") }
