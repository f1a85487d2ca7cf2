package openshell

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"

	"github.com/signoff-ci/signoff/internal/fault"
)

const (
	maxName      = 19
	randomLength = 7 // 35 bits
)

var (
	validName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// NewName returns a sandbox name that no other job or attempt has. It begins with what fits of the last part of
// subject, which may be an agent's id.
func NewName(subject string) string {
	stem := notInName.ReplaceAllString(strings.ToLower(subject[strings.LastIndexAny(subject, "/:")+1:]), "-")
	stem = strings.Trim(stem[:min(len(stem), maxName-randomLength-1)], "-")
	return strings.TrimPrefix(stem+"-"+strings.ToLower(rand.Text()[:randomLength]), "-")
}

// CheckName refuses a sandbox name that OpenShell would.
func CheckName(name string) error {
	if len(name) > maxName || !validName.MatchString(name) {
		return fault.WithHint(fmt.Errorf("%q is not a sandbox name", name),
			"use at most %d lower-case letters and digits, with single hyphens between them", maxName)
	}
	return nil
}
