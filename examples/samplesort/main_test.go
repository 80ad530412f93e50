package main

func Example() {
	main()
	// Output: 9 ranks sorted 100000 keys, and agree with the serial result.
}
