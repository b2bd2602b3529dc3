// One bug in each function. The first argument names the function to run.
package main

import (
	"errors"
	"os"
	"runtime/debug"
	"sync"
)

type backend struct{ port, load int }

var sink int

//go:noinline
func chooseBackend(b *backend) int { return b.load }

//go:noinline
func readManifest() { panic("the manifest has no version") }

//go:noinline
func wrapFailure() { panic(errors.New("the lease has expired")) }

//go:noinline
func countVisit(visits map[string]int) { visits["/"]++ }

//go:noinline
func nthShard(shards []int, n int) int { return shards[n] }

//go:noinline
func releaseTwice(lock *sync.Mutex) { lock.Unlock() }

//go:noinline
func walkTree(depth int) int { return walkTree(depth+1) + 1 }

var modes = map[string]func(){
	"chooseBackend": func() { sink = chooseBackend(nil) },
	"readManifest":  readManifest,
	"wrapFailure":   wrapFailure,
	"countVisit":    func() { countVisit(nil) },
	"nthShard":      func() { sink = nthShard(make([]int, 2), 6) },
	"releaseTwice":  func() { releaseTwice(new(sync.Mutex)) },
	"walkTree":      func() { debug.SetMaxStack(1 << 18); sink = walkTree(0) },
	"inGoroutine":   func() { go readManifest(); select {} },
}

func main() { modes[os.Args[1]]() }
