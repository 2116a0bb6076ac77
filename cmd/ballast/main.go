// Ballast is a profiler for coding-agent context.
package main

func main() {}
