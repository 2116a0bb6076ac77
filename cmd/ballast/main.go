// Ballast is a profiler for coding-agent context.
package main

import (
	"context"
	"os"
	"time"
	_ "time/tzdata" // --timezone must work where the system has no zone files

	"github.com/ballast/ballast/internal/cli"
)

func main() {
	app := cli.App{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Env: os.Getenv, Now: time.Now}
	os.Exit(app.Run(context.Background(), os.Args[1:]))
}
