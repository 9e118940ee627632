package main

func Example() {
	main()
	// Output:
	// +-----+--------+--------+
	// | shop|visitors|   opens|
	// +-----+--------+--------+
	// |north|     120|08:30:00|
	// |south|    NULL|10:00:00|
	// +-----+--------+--------+
	//
	// shop comes back as utf8
	// visitors comes back as int64
	// opens comes back as utf8
	// advice: [Column `opens` has Arrow type time32[s], which has no columnar mapping, so its conversion fell back to text, value by value.]
	// the log names the column: true
	// without the fallback: [UNSUPPORTED_ARROWTYPE] column `opens` has Arrow type time32[s], which has no columnar mapping: set spark.sql.execution.arrow.pyspark.fallback.enabled to read it as text (at main.go:57)
}
