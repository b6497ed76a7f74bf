package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

type entry struct {
	id   int
	name string
	tags []int
}

func newEntry(id int) *entry {
	return &entry{id, "entry number " + strconv.Itoa(id), []int{id % 7, id % 11}}
}

func main() {
	const batch = 256
	size, _ := strconv.Atoi(os.Args[1])
	cache := make([]*entry, size)
	for i := range cache {
		cache[i] = newEntry(i)
	}
	seed, sum, longest, last := 1, 0, time.Duration(0), time.Now()
	for i := 0; i < 3*size; i++ {
		seed = seed * 48271 % 2147483647
		at := seed % size
		sum += cache[at].tags[1] + len(cache[at].name)
		cache[at] = newEntry(size + i)
		if i%batch == 0 {
			now := time.Now()
			longest = max(longest, now.Sub(last))
			last = now
		}
	}
	fmt.Println(longest.Nanoseconds(), sum)
}
