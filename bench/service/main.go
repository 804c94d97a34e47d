//go:build cgo && linux

// Command service measures what matters to a program that keeps a Session open for long.
//
//	service soak [QUERIES]       what the process holds during mixed queries from eight goroutines
//	service cancel [NAME]        how long each kind of work takes to stop
//	service memory NAME [MIB]    the peak of one kind of work under a memory limit; "list" names them
//	service request              the example HTTP service beside hand-written SQL on DuckDB
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
	"os"
	"slices"
	"strconv"
	"time"
)

func must[T any](result T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return result
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "iskra-service-"))
	defer os.RemoveAll(dir)
	number := func(arg int, otherwise string) int { return must(strconv.Atoi(cmp.Or(flag.Arg(arg), otherwise))) }
	switch flag.Arg(0) {
	case "soak":
		reportSoak(ctx, dir, number(1, "20000"))
	case "cancel":
		reportCancels(ctx, dir, flag.Arg(1))
	case "memory":
		reportMemory(ctx, dir, flag.Arg(1), int64(number(2, "256"))<<20)
	case "request":
		reportRequests(ctx)
	default:
		log.Panic("name one of soak, cancel, memory and request")
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
