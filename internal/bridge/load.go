// Package bridge turns a policy in the bridge's JSON format into an OpenShell policy that is never weaker.
package bridge

import (
	"github.com/signoff-ci/signoff/internal/policy"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// Document is a policy in the form that OpenShell takes.
type Document struct {
	Policy *policy.Policy // its places are in the file that was read, whichever format that has
	YAML   []byte         // what to hand to OpenShell
	Notes  []string       // where an export differs from its source; none for an OpenShell policy
}

// Load reads a file with [Read].
func Load(path string, origin policy.Origin) (*Document, error) {
	data, err := userfile.Exact(path)
	if err != nil {
		return nil, err
	}
	return Read(path, data, origin)
}

// Read takes an OpenShell policy in YAML or JSON, or bridge JSON, which it exports. The error for a file that is not
// valid is [policy.Problems].
func Read(name string, data []byte, origin policy.Origin) (*Document, error) {
	text, err := userfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	p, err := policy.Parse(name, text, origin)
	if err != nil {
		return nil, err
	}
	return &Document{Policy: p, YAML: text}, nil
}
