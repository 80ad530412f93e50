// Samplesort sorts keys that are spread over the ranks. The ranks agree on
// splitters through Allgather, trade keys through Alltoall, and find their places
// in the sorted order through Scan.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/examples/tables"
)

const keyCount = 100_000

// sampleSort returns the rank's run of the sorted keys, and where that run starts.
// A call that fails makes all later ones fail, so only some errors need a look.
func sampleSort(c *collective.Comm, keys []int) (run []int, start int, err error) {
	ranks := c.Size()
	slices.Sort(keys)
	samples, allSamples := make([]int, ranks), make([]int, ranks*ranks)
	for i := range samples {
		samples[i] = keys[i*len(keys)/ranks]
	}
	collective.Allgather(c, samples, allSamples)
	slices.Sort(allSamples)

	buckets, longest := make([][]int, ranks), []int{0}
	for rank := range buckets {
		end := len(keys)
		if rank+1 < ranks {
			end, _ = slices.BinarySearch(keys, allSamples[(rank+1)*ranks])
		}
		buckets[rank], keys = keys[:end], keys[end:]
		longest[0] = max(longest[0], end)
	}
	if err := collective.Allreduce(c, longest, longest, collective.Max[int]()); err != nil {
		return nil, 0, err
	}

	// Blocks have one length, so each holds a count, its keys, and padding.
	block := 1 + longest[0]
	send, recv := make([]int, ranks*block), make([]int, ranks*block)
	for rank, bucket := range buckets {
		send[rank*block] = copy(send[rank*block+1:], bucket)
	}
	if err := collective.Alltoall(c, send, recv); err != nil {
		return nil, 0, err
	}
	for arrived := range slices.Chunk(recv, block) {
		run = append(run, arrived[1:][:arrived[0]]...)
	}
	slices.Sort(run)

	end := []int{len(run)}
	err = collective.Scan(c, end, end, collective.Sum[int]())
	return run, end[0] - len(run), err
}

func main() {
	random := rand.New(rand.NewPCG(1, 0))
	keys, sorted := make([]int, keyCount), make([]int, keyCount)
	for i := range keys {
		keys[i] = int(random.ExpFloat64() * 1e6)
	}
	set := collective.Join(tables.Allgather, tables.Allreduce, tables.Alltoall, tables.Scan)
	err := collective.Run(context.Background(), set, func(c *collective.Comm) error {
		first, end := collective.Span(keyCount, c.Size(), c.Rank())
		run, start, err := sampleSort(c, slices.Clone(keys[first:end]))
		if err == nil {
			copy(sorted[start:], run)
		}
		return err
	})
	if slices.Sort(keys); err == nil && !slices.Equal(sorted, keys) {
		err = errors.New("the order differs from the serial one")
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d ranks sorted %d keys, and agree with the serial result.\n", tables.Alltoall.Ranks(), keyCount)
}
