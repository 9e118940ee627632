package main

func Example() {
	main()
	// Output:
	// loading the model
	// unloading the model
	// +---+------+----+
	// | id|   usd|risk|
	// +---+------+----+
	// |  1| 100.0|0.07|
	// |  2|1000.0|0.73|
	// |  3|  NULL|NULL|
	// |  4|1500.0|0.95|
	// |  5|  50.0|0.06|
	// +---+------+----+
}
