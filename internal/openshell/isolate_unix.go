//go:build unix

package openshell

import (
	"os/exec"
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
