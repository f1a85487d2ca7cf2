package openshell

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
)

const (
	settleReads   = 4 // equal answers in a row, one pollInterval apart
	settleTimeout = time.Minute
)

// GlobalPolicyHint says what to do about a gateway-wide policy.
const GlobalPolicyHint = "have the gateway's owner remove it with: openshell policy delete --global"

// PolicyInForce is the policy that a sandbox enforces, as OpenShell reports it.
type PolicyInForce struct {
	YAML     []byte // what sandbox get --policy-only printed
	Revision int
	Hash     string // OpenShell's own: lower-case hex, over its protobuf form
}

// Rehearse learns the policy that OpenShell would enforce for spec: it creates an idle sandbox, reads its
// [Sandbox.SettledPolicy] and deletes it, even when ctx is cancelled.
func (c Client) Rehearse(ctx context.Context, spec Spec) (PolicyInForce, error) {
	gateway, err := c.Connect(ctx)
	if err != nil {
		return PolicyInForce{}, err
	}
	sandbox, err := c.PullAndCreate(ctx, gateway, spec)
	if err != nil {
		return PolicyInForce{}, err
	}
	policy, err := sandbox.SettledPolicy(ctx)
	return policy, errors.Join(err, sandbox.Delete(ctx))
}

// SettledPolicy waits until a new sandbox's policy stops changing: start-up adds baseline paths as a second revision.
// A global policy is [fault.Refused].
func (s *Sandbox) SettledPolicy(ctx context.Context) (PolicyInForce, error) {
	var last revision
	for equal, deadline := 0, time.Now().Add(settleTimeout); time.Now().Before(deadline); {
		now, err := s.revision(ctx)
		if err != nil {
			return PolicyInForce{}, err
		}
		if now != last {
			last, equal = now, 0
		}
		if equal++; equal >= settleReads || now.Source == "global" {
			state, err := s.state(ctx)
			if err != nil {
				return PolicyInForce{}, err
			}
			if now.Source == "global" || strings.EqualFold(state.PolicySource, "global") {
				return PolicyInForce{}, fault.WithHint(
					fault.Refusef("the gateway has a global policy, which replaces the sandbox's own"), GlobalPolicyHint)
			}
			// An accepted revision is not yet a loaded one. 0 is a supervisor that does not say.
			if state.LoadedRevision == 0 || state.LoadedRevision >= now.Number {
				if policy, same, err := s.policyAt(ctx, now); same || err != nil {
					return policy, err
				}
			}
		}
		if err := Pause(ctx, pollInterval); err != nil {
			return PolicyInForce{}, err
		}
	}
	return PolicyInForce{}, fault.WithHint(
		fault.Unavailablef("the policy of sandbox %s was not loaded and steady within %s", s.Name, settleTimeout),
		"check the policy with: signoff policy check")
}

// Policy returns the policy in force now, whatever its source.
func (s *Sandbox) Policy(ctx context.Context) (PolicyInForce, error) {
	for range settleReads {
		now, err := s.revision(ctx)
		if err != nil {
			return PolicyInForce{}, err
		}
		if policy, same, err := s.policyAt(ctx, now); same || err != nil {
			return policy, err
		}
	}
	return PolicyInForce{}, fault.Unavailablef("the policy of sandbox %s keeps changing", s.Name)
}

// policyAt reads the bytes, and reports whether they belong to want: no one command prints both bytes and hash.
func (s *Sandbox) policyAt(ctx context.Context, want revision) (policy PolicyInForce, same bool, err error) {
	yaml, err := s.client.command("sandbox get", s.Name, "--policy-only").output(ctx)
	if err != nil {
		return PolicyInForce{}, false, err
	}
	if len(bytes.TrimSpace(yaml)) == 0 {
		return PolicyInForce{}, false, fault.Unavailablef("openshell sandbox get printed no policy for sandbox %s", s.Name)
	}
	after, err := s.revision(ctx)
	return PolicyInForce{YAML: yaml, Revision: want.Number, Hash: want.Hash}, after == want, err
}

type revision struct {
	Number int    `json:"version"`
	Hash   string `json:"hash"`
	Source string `json:"policy_source"`
}

func (s *Sandbox) revision(ctx context.Context) (revision, error) {
	var r revision
	if err := s.client.command("policy get", s.Name, "--full", "-o", "json").decode(ctx, &r); err != nil {
		return r, err
	}
	if r.Number < 1 || r.Hash == "" {
		return r, fault.Unavailablef("openshell policy get shows no revision and hash for sandbox %s", s.Name)
	}
	r.Hash, r.Source = strings.ToLower(r.Hash), cmp.Or(strings.ToLower(r.Source), "sandbox")
	return r, nil
}
