package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"testing"
)

func TestKindSurvivesWrappingAndHints(t *testing.T) {
	for want, err := range map[Kind]error{
		Passed:      nil,
		Refused:     fmt.Errorf("approval: %w", WithHint(Refusef("expired"), "approve again")),
		BadInput:    errors.New("no such flag"),
		Unavailable: Unavailablef("registry: %w", Refusef("inner kinds give way")),
	} {
		if got := KindOf(err); got != want {
			t.Errorf("KindOf(%v) = %d, want %d", err, got, want)
		}
	}
}

func TestInterruptionAndFullDiskAreNotBadInput(t *testing.T) {
	for _, err := range []error{context.Canceled, &fs.PathError{Op: "write", Path: "log", Err: syscall.ENOSPC}} {
		if got := KindOf(err); got != Unavailable {
			t.Errorf("KindOf(%v) = %d, want %d", err, got, Unavailable)
		}
	}
}

func TestHintIsFoundThroughWrapping(t *testing.T) {
	err := fmt.Errorf("key: %w", WithHint(errors.New("wrong password"), "set %s", "COSIGN_PASSWORD"))
	if got := Hint(err); got != "set COSIGN_PASSWORD" {
		t.Errorf("Hint = %q", got)
	}
}
