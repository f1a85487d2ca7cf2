//go:build unix

package openshell

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// isolate gives the child a session of its own. A second Ctrl-C then cannot cut the clean-up short, nothing can prompt
// on the terminal, and a deadline also ends the ssh that the child started.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
}

// outliveReader makes a write to a closed pipe an error, where it would end this process and leave its sandbox running.
// The signal is caught and not ignored, since children would inherit that.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
