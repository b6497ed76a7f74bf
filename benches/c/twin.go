// The twin of main.ce.
package main

/*
#include <stdlib.h>
#include "calls.h"
*/
import "C"

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unsafe"
)

const calls = 5000000

func measure(name string, call func(i C.int32_t) float64) {
	if !strings.Contains(name, os.Args[1]) {
		return
	}
	start, sum := time.Now(), 0.0
	for i := C.int32_t(0); i < calls; i++ {
		sum += call(i)
	}
	fmt.Printf("%s\t%f\t%.0f\n", name, float64(time.Since(start).Nanoseconds())/calls, sum)
}

func main() {
	lines := []string{"the quick brown fox jumps over the lazy dog", "a wonderful afternoon with the lazy river"}
	bytes, counter, remainder := []byte(lines[0]), C.counter_new(), new(C.int32_t)
	measure("two integers", func(i C.int32_t) float64 { return float64(C.add(i, 7)) })
	measure("two doubles", func(i C.int32_t) float64 { return float64(C.scale(C.double(i), 0.5)) })
	measure("six integers", func(i C.int32_t) float64 { return float64(C.mix(i, 1, 2, 3, 4, i)) })
	measure("a text in", func(i C.int32_t) float64 {
		line := C.CString(lines[i%2])
		defer C.free(unsafe.Pointer(line))
		return float64(C.first_byte(line))
	})
	measure("a text out", func(i C.int32_t) float64 { return float64(len(C.GoString(C.weekday(i)))) })
	measure("a buffer in", func(C.int32_t) float64 {
		return float64(C.last_byte((*C.uint8_t)(&bytes[0]), C.size_t(len(bytes))))
	})
	measure("an out-parameter", func(i C.int32_t) float64 {
		quotient := C.divide(i, 1000, remainder)
		return float64(quotient + *remainder)
	})
	measure("a handle", func(C.int32_t) float64 { return float64(C.counter_next(counter)) })
}
