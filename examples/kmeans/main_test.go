package main

func Example() {
	main()
	// Output: 9 ranks put 18000 points in 5 clusters, and agree with the serial result.
}
