package policytest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/policy"
)

// Text returns a policy with a rule for each "BINARY[,BINARY] ENDPOINT_KEYS". The rules are r1, r2 and so on, and
// stand on lines 3, 4 and so on. "REST" stands for an enforced REST endpoint at api.a.com:443, "MCP" likewise.
func Text(rules ...string) string {
	shorthand := strings.NewReplacer(
		"REST", "host: api.a.com, port: 443, protocol: rest, enforcement: enforce",
		"MCP", "host: api.a.com, port: 443, protocol: mcp, enforcement: enforce",
		"GRAPHQL", "host: api.a.com, port: 443, protocol: graphql, enforcement: enforce")
	if len(rules) == 0 {
		return "version: 1\n"
	}
	var b strings.Builder
	b.WriteString("version: 1\nnetwork_policies:\n")
	for i, rule := range rules {
		names, keys, _ := strings.Cut(rule, " ")
		var binaries []string
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
			binaries = append(binaries, fmt.Sprintf("{path: %q}", name))
		}
		fmt.Fprintf(&b, "  r%d: {binaries: [%s], endpoints: [{%s}]}\n", i+1, strings.Join(binaries, ", "), shorthand.Replace(keys))
	}
	return b.String()
}

// Parse returns a policy that must be valid.
func Parse(t testing.TB, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse("p.yaml", []byte(text), policy.Effective)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return p
}
