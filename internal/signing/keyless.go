package signing

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/signoff-ci/signoff/internal/fault"
)

const serviceRetries = 2

// TokenSource returns an OIDC token for the audience "sigstore". It is called again when a certificate runs out.
type TokenSource func(context.Context) (string, error)

// NewKeylessSigner returns a signer with a throwaway key, which the deployment certifies for the token's workflow.
func NewKeylessSigner(ctx context.Context, services Services, token TokenSource) (*Signer, error) {
	now := time.Now()
	authority, err := root.SelectService(services.config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, now)
	if err != nil {
		return nil, fmt.Errorf("choosing a certificate authority: %w", err)
	}
	options, err := services.witnesses(now)
	if err != nil {
		return nil, err
	}
	certificates := &renewing{token: token, fulcio: sign.NewFulcio(&sign.FulcioOptions{BaseURL: authority.URL, Retries: serviceRetries})}
	options.CertificateProvider = certificates

	key, err := sign.NewEphemeralKeypair(nil)
	if err != nil {
		return nil, err
	}
	if _, err := certificates.GetCertificate(ctx, key, nil); err != nil {
		return nil, err
	}
	identity, claims, err := readCertificate(certificates.current)
	if err := errors.Join(err, identity.Validate()); err != nil {
		return nil, fault.WithHint(fmt.Errorf("the certificate for %s cannot be used: %w", identity.Subject, err),
			"sign keyless from a CI job whose issuer the certificate authority knows as one, or use a key")
	}
	return &Signer{identity: identity, claims: claims, keypair: key, ed25519: newEd25519(), services: options}, nil
}

// witnesses picks the logs and timestamp authorities that show later that a certificate was valid when it signed.
func (s Services) witnesses(now time.Time) (sign.BundleOptions, error) {
	var options sign.BundleOptions
	if all := s.config.RekorLogURLs(); len(all) > 0 {
		logs, err := root.SelectServices(all, s.config.RekorLogURLsConfig(), sign.RekorAPIVersions, now)
		if err != nil {
			return options, fmt.Errorf("choosing a transparency log: %w", err)
		}
		for _, log := range logs {
			options.TransparencyLogs = append(options.TransparencyLogs,
				sign.NewRekor(&sign.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Retries: serviceRetries}))
		}
	}
	if all := s.config.TimestampAuthorityURLs(); len(all) > 0 {
		clocks, err := root.SelectServices(all, s.config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions, now)
		if err != nil {
			return options, fmt.Errorf("choosing a timestamp authority: %w", err)
		}
		for _, clock := range clocks {
			options.TimestampAuthorities = append(options.TimestampAuthorities,
				sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: clock.URL, Retries: serviceRetries}))
		}
	}
	return options, nil
}

// renewing keeps a certificate current. One lasts ten minutes, and a build or an agent may take hours.
type renewing struct {
	fulcio  sign.CertificateProvider
	token   TokenSource
	current *x509.Certificate
}

const renewalMargin = 3 * time.Minute

func (r *renewing) GetCertificate(ctx context.Context, key sign.Keypair, _ *sign.CertificateProviderOptions) ([]byte, error) {
	if r.current != nil && time.Until(r.current.NotAfter) > renewalMargin {
		return r.current.Raw, nil
	}
	token, err := r.token(ctx)
	if err != nil {
		return nil, err
	}
	der, err := r.fulcio.GetCertificate(ctx, key, &sign.CertificateProviderOptions{IDToken: token})
	if err == nil {
		r.current, err = x509.ParseCertificate(der)
	}
	if err != nil {
		return nil, fault.Unavailablef("getting a signing certificate: %w", err)
	}
	return der, nil
}
