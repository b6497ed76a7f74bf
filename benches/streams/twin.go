package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

func main() {
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var words atomic.Int64
	var workers sync.WaitGroup
	pieces := make(chan string, 4*runtime.GOMAXPROCS(0))
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for piece := range pieces {
				found := 0
				for _, line := range strings.Split(piece, "\n") {
					if line != "" {
						found += len(strings.Split(line, " "))
					}
				}
				words.Add(int64(found))
			}
		})
	}
	input, buffer := bufio.NewReader(file), make([]byte, 64<<10)
	for size, _ := io.ReadFull(input, buffer); size > 0; size, _ = io.ReadFull(input, buffer) {
		rest, _ := input.ReadString('\n')
		pieces <- string(buffer[:size]) + rest
	}
	close(pieces)
	workers.Wait()
	fmt.Println(words.Load())
}
