// The twin of main.ce, with a goroutine and a buffered channel for each actor.
package main

import (
	"fmt"
	"os"
	"time"
)

const messages, ringSize, workerCount = 2000000, 500, 100

type token struct{ left, sum int }

func ring(size int) (time.Time, int) {
	done := make(chan token, 1)
	inboxes := make([]chan token, size)
	for i := range inboxes {
		inboxes[i] = make(chan token, 1)
	}
	for i := range inboxes {
		go func(inbox, next chan token) {
			for t := range inbox {
				if t.left == 0 {
					next = done
				}
				next <- token{t.left - 1, t.sum + t.left}
			}
		}(inboxes[i], inboxes[(i+1)%size])
	}
	start := time.Now()
	inboxes[0] <- token{messages - 1, 0}
	return start, (<-done).sum
}

func fanOut() (time.Time, int) {
	replies := make(chan int, workerCount)
	workers := make([]chan int, workerCount)
	for i := range workers {
		workers[i] = make(chan int, 1)
		go func(jobs chan int) {
			for job := range jobs {
				replies <- job * 2
			}
		}(workers[i])
	}
	start, sum := time.Now(), 0
	for round := 1; round <= messages/(2*workerCount); round++ {
		for i, worker := range workers {
			worker <- round + i
		}
		for range workers {
			sum += <-replies
		}
	}
	return start, sum
}

func main() {
	patterns := map[string]func() (time.Time, int){
		"ring":      func() (time.Time, int) { return ring(ringSize) },
		"ping-pong": func() (time.Time, int) { return ring(2) },
		"fan-out":   fanOut,
	}
	start, checksum := patterns[os.Args[1]]()
	fmt.Printf("%s\t%f\t%d\n", os.Args[1], float64(time.Since(start).Nanoseconds())/messages, checksum)
}
