package evidence

import (
	"context"
	"errors"
	"fmt"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// SignRevocation signs r as the reference does if signer has an Ed25519 key, and with a Sigstore bundle if not.
func SignRevocation(ctx context.Context, signer *signing.Signer, r *agentmanifest.Revocation) error {
	if _, ok := signer.Identity().Ed25519(); ok {
		return r.Sign(signer.Ed25519())
	}
	message, err := r.Message()
	if err != nil {
		return err
	}
	r.Bundle, err = signer.SignMessage(ctx, message)
	return err
}

// ErrEmptyList is for a file of no bytes, which is what a failed download leaves.
var ErrEmptyList = errors.New("the revocation list is an empty file")

// ReadRevocations reads a list whose every record revoker must have signed. An empty path gives no list.
func ReadRevocations(path string, revoker signing.Identity, trust signing.Trust) (agentmanifest.Revocations, error) {
	if path == "" {
		return nil, nil
	}
	text, err := userfile.Text(path)
	if err != nil {
		return nil, err
	}
	if len(text) == 0 {
		return nil, fault.WithHint(fmt.Errorf("%s: %w", path, ErrEmptyList),
			"if nothing is revoked yet, say so with one blank line: echo > FILE")
	}
	list, err := agentmanifest.ParseRevocations(path, text, func(r agentmanifest.Revocation) error {
		if key, ok := revoker.Ed25519(); ok {
			return r.Authenticate(key)
		}
		message, err := r.Message()
		if err != nil {
			return err
		}
		if err := revoker.VerifyMessage(r.Bundle, message, trust); err != nil {
			return fmt.Errorf("the record is not signed by %s: %w", revoker, err)
		}
		return nil
	})
	return list, fault.WithHint(err, "restore the list from version control; if another signer keeps it, name them with --revoker")
}
