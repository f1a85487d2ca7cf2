// Command action is built as signoff. It approves an AI agent's sandbox before it runs, and decides afterwards whether
// the run was the approved one.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	cancelling := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		cancelling = append(cancelling, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), cancelling...)
	code := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(int(code))
}
