// Package verdict is report/verdict.json: what verification concluded about one run.
package verdict

import (
	"path/filepath"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// File is the verdict's name in report/.
const File = "verdict.json"

// The two verdicts.
const (
	Pass    = "pass"
	Refused = "refused"
)

// Verdict is unsigned. To rely on a run, verify its folders again, or check a signed verification summary.
type Verdict struct {
	check.Set
	Verdict    string    `json:"verdict"`
	Reason     string    `json:"reason"`
	VerifiedAt time.Time `json:"verified_at"`
	Declared   []string  `json:"declared"` // the ids of the checks that rest on the collector's word

	// Image and ImageDigest are given only on a pass, so that a deploy which ignores the exit code gets nothing.
	Image       string `json:"image,omitempty"`
	ImageDigest string `json:"image_digest,omitempty"`

	// What the folders say of themselves. After a refusal, none of it need be true.
	Agent      string        `json:"agent,omitempty"`
	ManifestID string        `json:"manifest_id,omitempty"`
	SandboxID  string        `json:"sandbox_id,omitempty"`
	BundleHash string        `json:"bundle_hash,omitempty"`
	Evidence   digest.Digest `json:"evidence_digest,omitempty"` // of the evidence's statement
	LogDigest  digest.Digest `json:"log_digest,omitempty"`      // of the log as it was read
}

// Read returns the verdict in a report folder.
func Read(reportDir string) (*Verdict, error) {
	var v Verdict
	if err := userfile.JSON(filepath.Join(reportDir, File), &v); err != nil {
		return nil, err
	}
	return &v, nil
}
