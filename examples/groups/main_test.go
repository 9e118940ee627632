package main

func Example() {
	main()
	// Output:
	// +------+----+-----+-----+
	// |sensor|hour|value|    z|
	// +------+----+-----+-----+
	// |     a|   1|  2.0|-1.16|
	// |     a|   2|  4.0|-0.39|
	// |     a|   3|  6.0| 0.39|
	// |     a|   4|  8.0| 1.16|
	// |     b|   1|  1.0|-0.66|
	// |     b|   2| 10.0|-0.49|
	// |     b|   3|100.0| 1.15|
	// +------+----+-----+-----+
	//
	// +------+----+-------+
	// |sensor|mean|geomean|
	// +------+----+-------+
	// |     a| 5.0|    4.0|
	// |     b|37.0|   10.0|
	// +------+----+-------+
	//
	// geomean: ["One group of geomean holds 90% of the rows, and one worker gets it all. Split its key, or use groupby.Fold."]
	// folded_geomean: []
}
