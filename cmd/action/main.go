// Command action is built as signoff. It approves an AI agent's sandbox before it runs, and decides afterwards whether
// the run was the approved one.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
)

// cleanUpTime is how long an interrupted step has to seal its evidence and delete its sandbox. It also ends one that waits
// where no cancellation reaches, as on a pipe that nobody opens.
const cleanUpTime = 3 * time.Minute

func main() {
	cancelling := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		cancelling = append(cancelling, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), cancelling...)
	context.AfterFunc(ctx, func() {
		time.Sleep(cleanUpTime)
		fmt.Fprintf(os.Stderr, "signoff: interrupted, and still not done after %s\n", cleanUpTime)
		os.Exit(int(fault.Unavailable))
	})
	code := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(int(code))
}
