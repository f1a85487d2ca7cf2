package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-ci/signoff/internal/policy/glob"
)

type setting struct{ key, value string }

// claim is what an endpoint says about its destinations, on which overlapping endpoints must agree.
type claim struct {
	*Endpoint
	rule        string
	ports       []uint16 // sorted
	connection  []setting
	route       []setting // nil if the endpoint says nothing about requests
	specificity int
}

func (e *Endpoint) claim(rule string) claim {
	addresses := make([]string, len(e.AllowedIPs))
	for i, text := range e.AllowedIPs {
		addresses[i] = strings.ToLower(strings.TrimSpace(text))
	}
	slices.Sort(addresses)
	tls := "automatic"
	if e.TLS == SkipTLS {
		tls = SkipTLS
	}
	c := claim{Endpoint: e, rule: rule, ports: slices.Sorted(slices.Values(e.AllPorts())), specificity: Specificity(e.Path)}
	c.connection = []setting{
		{"tls", tls},
		{"allowed_ips", strings.Join(slices.Compact(addresses), " ")},
		{"protocol: tcp", strconv.FormatBool(e.Protocol == TCP)},
	}
	if !e.parses() && len(e.AllowedIPs) == 0 && e.TLS == "" && e.Binding == nil {
		return c
	}
	c.route = append([]setting{
		{"protocol", e.Protocol},
		{"enforcement", cmp.Or(e.Enforcement, Audit)},
		{"allow_encoded_slash", strconv.FormatBool(e.AllowEncodedSlash)},
		{"max_body_bytes", strconv.Itoa(int(e.maxBody()))},
		{"strict_tool_names", strconv.FormatBool(e.strictToolNames())},
		{"GraphQL rules", strconv.FormatBool(e.carriesOperations())},
	}, e.credentialSettings()...)
	return c
}

// credentialSettings lists the keys that put a provider's secrets into a request. One that is off has no value.
func (e *Endpoint) credentialSettings() []setting {
	word := map[bool]string{true: "true"}
	return []setting{
		{"credential_binding", e.boundProvider()},
		{"request_body_credential_rewrite", word[e.RewriteBody]},
		{"websocket_credential_rewrite", word[e.RewriteWebSocket]},
		{"credential_signing", e.Signing},
		{"signing_service", e.SigningService},
		{"signing_region", e.SigningRegion},
	}
}

const maxSelectorPairs = 10_000

// findAmbiguities checks every pair of endpoints, whatever their binaries, as OpenShell does on loading.
func (p *Policy) findAmbiguities(ps *Problems) {
	var claims []claim
	for rule, e := range p.Endpoints() {
		claims = append(claims, e.claim(rule))
	}
	budget := glob.Budget(maxSelectorPairs)
	for i := range claims {
		for j := 0; j < i && !ps.full(); j++ {
			a, b := &claims[j], &claims[i]
			if IsProviderRule(b.rule) || !IsProviderRule(a.rule) && a.Line > b.Line {
				a, b = b, a // the problem is put on the user's own, later line
			}
			conflicts := a.conflicts(b, &budget)
			if budget < 0 {
				ps.Addf(b.Place, "more than the limit of %d pairs of endpoints whose path patterns must be compared", maxSelectorPairs)
				return
			}
			if conflicts != nil {
				ps.Addf(b.Place, "rule %s (%s) overlaps rule %s (%s, at %s) but they disagree on %s; OpenShell refuses the whole policy, whatever their binaries",
					b.rule, b.Destination(), a.rule, a.Destination(), a.Place, strings.Join(conflicts, " and "))
			}
		}
	}
}

func (c *claim) conflicts(other *claim, budget *glob.Budget) []string {
	sameConnection := slices.Equal(c.connection, other.connection)
	sameRoute := c.route == nil || other.route == nil || c.specificity != other.specificity || slices.Equal(c.route, other.route)
	if sameConnection && sameRoute || !shareAny(c.ports, other.ports) || !HostsOverlap(c.Host, other.Host) {
		return nil
	}
	conflicts := disagreements(other.connection, c.connection)
	if !sameRoute && selectorsOverlap(c.Path, other.Path, budget) {
		conflicts = append(conflicts, disagreements(other.route, c.route)...)
	}
	return conflicts
}

func shareAny(a, sorted []uint16) bool {
	return slices.ContainsFunc(a, func(port uint16) bool {
		_, found := slices.BinarySearch(sorted, port)
		return found
	})
}

func disagreements(a, b []setting) []string {
	var found []string
	for i := range a {
		if a[i] != b[i] {
			found = append(found, a[i].key+" ("+cmp.Or(a[i].value, "none")+" against "+cmp.Or(b[i].value, "none")+")")
		}
	}
	return found
}

func selectorsOverlap(a, b string, budget *glob.Budget) bool {
	// The slashes around ** are optional, so they are no part of the fixed text.
	loose := func(path string) string {
		return cmp.Or(strings.ReplaceAll(strings.ReplaceAll(path, "/**", "*"), "*/", "*"), "*")
	}
	if !endsAgree(loose(a), loose(b), "*?[]") || budget.Spend(1) != nil {
		return false
	}
	globA, errA := glob.Selector(a)
	globB, errB := glob.Selector(b)
	if errA != nil || errB != nil {
		return true
	}
	overlap, _ := glob.Compare(globA, globB)
	return overlap
}
