package collective_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/transporttest"
)

func TestInProcess(t *testing.T) {
	before := runtime.NumGoroutine()
	for _, ranks := range []int{2, 3, 7} {
		t.Run(fmt.Sprint(ranks, " ranks"), func(t *testing.T) { transporttest.Run(t, collective.InProcess, ranks) })
	}
	// A goroutine is still counted for a moment after its last statement.
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		if tries == 1000 {
			t.Fatalf("%d goroutines are left over", runtime.NumGoroutine()-before)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
