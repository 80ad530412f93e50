package collective_test

import (
	"fmt"
	"testing"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// With one rank, this is the cost of a call apart from all communication.
func BenchmarkAllreduce(b *testing.B) {
	for _, ranks := range []int{1, 2, 16} {
		for _, length := range []int{1, 4096} {
			b.Run(fmt.Sprintf("ranks=%d/bytes=%d", ranks, 8*length), func(b *testing.B) {
				b.ReportAllocs()
				err := collective.Run(b.Context(), tableOf(schedule.Allreduce, ranks), func(c *collective.Comm) (err error) {
					send, recv := make([]float64, length), make([]float64, length)
					for i := 0; i < b.N && err == nil; i++ {
						err = collective.Allreduce(c, send, recv, collective.Sum[float64]())
					}
					return err
				})
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
