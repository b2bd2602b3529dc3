// A fault in C code that Go called.
package main

// __attribute__((noipa)) static int decode_frame(volatile int* frame) { return frame[2]; }
import "C"

//go:noinline
func receiveFrame() { C.decode_frame(nil) }

func main() { receiveFrame() }
