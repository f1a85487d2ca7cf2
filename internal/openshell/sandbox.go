package openshell

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
)

const (
	pollInterval  = 400 * time.Millisecond
	readyTimeout  = 2 * time.Minute
	deleteTimeout = time.Minute
)

// Label marks every sandbox that signoff creates, for openshell sandbox list --selector.
const Label = "managed-by=signoff"

// Spec describes a sandbox to create.
type Spec struct {
	Name      string // "" picks an unused one
	Image     string // "" is the gateway's default
	Policy    []byte // OpenShell YAML
	Providers []string
	Env       map[string]string
}

// Sandbox is a sandbox that this process created. It is not safe for concurrent use.
type Sandbox struct {
	Name, ID string

	client   Client
	sessions int // at most this many SSH sessions were opened; each leaves one event in the log
}

type sandboxState struct {
	ID             string `json:"id"`
	Phase          string `json:"phase"`
	LoadedRevision int    `json:"current_policy_version"`
	PolicySource   string `json:"policy_source"`
}

// Create starts a sandbox that does nothing, and waits until it is ready. The caller must [Sandbox.Delete] it. After
// an error there is none.
func (c Client) Create(ctx context.Context, spec Spec) (*Sandbox, error) {
	if spec.Name == "" {
		spec.Name = NewName("signoff")
	}
	if err := CheckName(spec.Name); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "signoff-policy-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	policyFile := filepath.Join(scratch, "policy.yaml")
	if err := os.WriteFile(policyFile, spec.Policy, 0o600); err != nil {
		return nil, err
	}

	outliveReader()
	s := &Sandbox{Name: spec.Name, client: c, sessions: 1}
	err = c.command("sandbox create", spec.arguments(policyFile)...).within(createTimeout).run(ctx)
	if said(err, "already exists") {
		return nil, err // and is not ours to delete
	}
	if err == nil {
		err = s.awaitReady(ctx)
	}
	if err != nil {
		return nil, errors.Join(fault.WithHint(err, "check the gateway, providers and image with: signoff doctor"), s.Delete(ctx))
	}
	return s, nil
}

// PullAndCreate is [Client.Create] for an image that may be private. A gateway asks its engine to pull with no
// credentials, so for one on this machine the image is pulled first, with the user's login.
func (c Client) PullAndCreate(ctx context.Context, gateway Gateway, spec Spec) (*Sandbox, error) {
	var notPulled error // no reason to stop: the gateway may have its own way to the image
	if gateway.Local && spec.Image != "" {
		notPulled = c.pull(ctx, spec.Image)
	}
	sandbox, err := c.Create(ctx, spec)
	if err != nil {
		return nil, errors.Join(err, notPulled)
	}
	return sandbox, nil
}

func (spec Spec) arguments(policyFile string) []string {
	args := []string{"--name", spec.Name, "--policy", policyFile}
	if spec.Image != "" {
		args = append(args, "--from", spec.Image)
	}
	for _, provider := range spec.Providers {
		args = append(args, "--provider", provider)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		args = append(args, "--env", name+"="+spec.Env[name])
	}
	return append(args, "--label", Label, "--no-auto-providers", "--no-tty", "--detach", "--", "sleep", "infinity")
}

// Exists reports whether the gateway has a sandbox of this name.
func (c Client) Exists(ctx context.Context, name string) (bool, error) {
	_, err := (&Sandbox{Name: name, client: c}).state(ctx)
	if isNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func isNotFound(err error) bool {
	return said(err, "not found", "notfound", "no such", "does not exist")
}

func (s *Sandbox) state(ctx context.Context) (sandboxState, error) {
	var state sandboxState
	err := s.client.command("sandbox get", s.Name, "-o", "json").decode(ctx, &state)
	return state, err
}

func (s *Sandbox) awaitReady(ctx context.Context) error {
	for deadline := time.Now().Add(readyTimeout); ; {
		state, err := s.state(ctx)
		if err != nil {
			return err
		}
		switch phase := strings.ToLower(state.Phase); {
		case phase == "ready" && state.ID == "":
			return fault.Unavailablef("openshell sandbox get shows no id for sandbox %s", s.Name)
		case phase == "ready":
			s.ID = state.ID
			return nil
		case slices.Contains([]string{"error", "completed", "stopping", "stopped", "deleting"}, phase):
			return fault.Unavailablef("sandbox %s is in phase %s, not Ready; its image needs a non-root user and a sleep command", s.Name, state.Phase)
		case time.Now().After(deadline):
			return fault.Unavailablef("sandbox %s is still in phase %s after %s", s.Name, state.Phase, readyTimeout)
		}
		if err := Pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Delete removes the sandbox and waits until it is gone. It does so even if ctx has been cancelled.
func (s *Sandbox) Delete(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	out, err := s.client.command("sandbox delete", s.Name).output(ctx)
	for pending := containsAny(string(out), "accepted", "pending"); pending && err == nil; {
		if pending, err = s.client.Exists(ctx, s.Name); pending {
			err = Pause(ctx, pollInterval)
		}
	}
	if err != nil && !isNotFound(err) {
		return fault.WithHint(fault.Unavailablef("sandbox %s may be left behind: %w", s.Name, err),
			"remove it with: openshell sandbox delete %s", s.Name)
	}
	return nil
}
