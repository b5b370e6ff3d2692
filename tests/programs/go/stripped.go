// Allocates in a call that is inlined, sleeps, and prints the sleep's share.
package main

import (
	"fmt"
	"time"
)

var kept []byte

//go:noinline
func allocate(duration time.Duration) {
	for start := time.Now(); time.Since(start) < duration; {
		kept = make([]byte, 40000)
	}
}

func step() {
	allocate(30 * time.Millisecond) // inlined
}

func main() {
	start, asleep := time.Now(), time.Duration(0)
	for time.Since(start) < 3*time.Second {
		step()
		before := time.Now()
		time.Sleep(20 * time.Millisecond) // sleeps
		asleep += time.Since(before)
	}
	fmt.Println("asleep", asleep.Seconds()/time.Since(start).Seconds())
}
