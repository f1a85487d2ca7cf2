//go:build !unix

package openshell

import "os/exec"

func isolate(*exec.Cmd) {}

func outliveReader() {}
