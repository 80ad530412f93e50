package main

func Example() {
	main()
	// Output: 9 ranks solved for 2500 unknowns, and agree with the serial result.
}
