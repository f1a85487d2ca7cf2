package deployment

import (
	"errors"
	"fmt"

	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/policy"
)

// Providers returns the attached providers whose profile c names. What the others grant is not known.
func Providers(c *config.Config) ([]policy.Provider, error) {
	var providers []policy.Provider
	var problems []error
	for i, p := range c.Sandbox.Providers {
		if p.Profile == "" {
			continue
		}
		profile, err := policy.LoadProfile(string(p.Profile))
		if err != nil {
			problems = append(problems, c.Errorf(fmt.Sprintf("sandbox.providers[%d].profile", i), "%w", err))
		} else {
			providers = append(providers, policy.Provider{Name: p.Name, Profile: profile})
		}
	}
	return providers, errors.Join(problems...)
}
