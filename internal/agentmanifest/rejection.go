package agentmanifest

import "fmt"

// Outcome is the specification's word for why a manifest is not valid.
type Outcome string

// The outcomes that a Level-0 verifier can reach.
const (
	Mismatch            Outcome = "MISMATCH"
	Expired             Outcome = "EXPIRED"
	Revoked             Outcome = "REVOKED"
	Incomplete          Outcome = "INCOMPLETE"
	Unverifiable        Outcome = "UNVERIFIABLE"
	SignatureMissing    Outcome = "SIGNATURE_MISSING"
	IncompatibleVersion Outcome = "INCOMPATIBLE_VERSION"
)

// Rejection is the error for a manifest that is not valid.
type Rejection struct {
	Outcome Outcome
	Field   string // as the reference implementation names it
	Reason  string
}

func (r *Rejection) Error() string { return fmt.Sprintf("%s (%s on %s)", r.Reason, r.Outcome, r.Field) }

func reject(outcome Outcome, field, format string, args ...any) error {
	return &Rejection{outcome, field, fmt.Sprintf(format, args...)}
}
