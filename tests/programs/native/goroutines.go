// Sleeps, computes, grows its stack and calls the clock, and prints the sleep's share.
package main

import (
	"fmt"
	"time"
)

var kept [][]byte

//go:noinline
func descend(depth int) int {
	var locals [64]int
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + locals[depth%64]
}

//go:noinline
func compute() {
	for start := time.Now(); time.Since(start) < 5*time.Millisecond; {
		kept = append(kept[:0], make([]byte, 40000))
		descend(50)
	}
}

func main() {
	start, asleep := time.Now(), time.Duration(0)
	for time.Since(start) < 2*time.Second {
		compute() // computes
		before := time.Now()
		time.Sleep(5 * time.Millisecond) // sleeps
		asleep += time.Since(before)
	}
	fmt.Println("asleep", asleep.Seconds()/time.Since(start).Seconds())
}
