package main

//nolint:lll // A line of output cannot be wrapped.
func Example() {
	main()
	// Output:
	// 1. filter on the result: 500000 calls
	//    filter on the input: 1 call
	// 2. [DATATYPE_MISMATCH] function `half`: it is declared to return bigint, but returns double: double does not convert to bigint (in `half(id)`) (at main.go:55)
	//    [Row(half(id)=249999.5)]
	// 3. [Row(skipping(name)=NULL, seeing(name)="Dear customer")]
	// 4. map: 50000 rows, 500000 calls
	//    join: 50000 rows, 0 calls
	// 5. Show: 21 calls
	//    Count: 0 calls
	//    Profile: 500000 calls
}
