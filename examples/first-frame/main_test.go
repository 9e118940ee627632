package main

func Example() {
	main()
	// Output:
	// root
	//  |-- order: string (nullable = true)
	//  |-- placed: date (nullable = true)
	//  |-- city: string (nullable = true)
	//  |-- quantity: integer (nullable = true)
	//  |-- price: double (nullable = true)
	//
	// +-------+------+-----+
	// |   city|orders|total|
	// +-------+------+-----+
	// |Da Nang|     2|101.0|
	// |  Hanoi|     2| 38.0|
	// +-------+------+-----+
}
