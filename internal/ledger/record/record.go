// Package record turns OCSF events into the ledger's records. It has no database driver, so that the browser bridge
// runs this same code.
package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/ocsf"
)

// The kinds of record.
const (
	Action  = "action"  // a decision on a connection, request, SSH session or process
	Anomaly = "anomaly" // a detection finding
	Policy  = "policy"  // a change of configuration
	Other   = "other"
)

// The outcomes. An event that is no decision has none.
const (
	Allowed = "allowed"
	Denied  = "denied"
)

// Record is one event. Only Line can hold a command line, a URL's query or user info.
type Record struct {
	Time        Millis `json:"time"`
	Kind        string `json:"kind"`
	Outcome     string `json:"outcome"`
	Class       int64  `json:"class"`
	Severity    string `json:"severity"`
	Sandbox     string `json:"sandbox"`
	SandboxName string `json:"sandbox_name"`
	Process     string `json:"process"`
	Host        string `json:"host"`
	Port        int64  `json:"port"`
	Method      string `json:"method"`
	Path        string `json:"path"`
	Rule        string `json:"rule"`
	Detail      string `json:"detail"`
	ID
	Line string `json:"line,omitempty"` // the event's JSON as it stood in the log
}

// ID tells one event from every other, in whichever copy of a log it arrives.
type ID struct {
	Event      string `json:"event"`      // SHA-256 of the canonical JSON, in hex
	Occurrence int64  `json:"occurrence"` // 2 for a second, distinct event with the same JSON, and so on
}

// Millis is Unix time in milliseconds.
type Millis int64

// Time returns the moment in UTC.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

func (m Millis) String() string { return m.Time().Format("2006-01-02T15:04:05.000Z") }

// MarshalText gives RFC 3339.
func (m Millis) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Destination returns host:port, or as much of it as the event names.
func (r *Record) Destination() string {
	if r.Port == 0 || r.Host == "" {
		return r.Host
	}
	return net.JoinHostPort(r.Host, strconv.FormatInt(r.Port, 10))
}

// What says in a few words what happened.
func (r *Record) What() string {
	request := strings.TrimSpace(r.Method + " " + r.Path)
	if request != "" && r.Detail != "" {
		return request + " (" + r.Detail + ")"
	}
	return cmp.Or(request, r.Detail)
}

// Header names the [Record.Cells].
var Header = []string{"TIME", "KIND", "OUTCOME", "SANDBOX", "PROCESS", "DESTINATION", "RULE", "WHAT"}

// Cells is the record as a row for people to read.
func (r *Record) Cells() []string {
	return []string{
		r.Time.String(), r.Kind, r.Outcome, cmp.Or(r.SandboxName, r.Sandbox), r.Process, r.Destination(), r.Rule, r.What(),
	}
}

// NormalHost spells a host name or address as records do.
func NormalHost(host string) string {
	return strings.ToLower(strings.Trim(strings.TrimSuffix(host, "."), "[]"))
}

// fromEvent returns the record of the first occurrence of e.
func fromEvent(e *ocsf.Event) Record {
	sum := sha256.Sum256(e.Canonical)
	host := cmp.Or(e.Host, e.IP)
	return Record{
		Time:        Millis(e.Time),
		Kind:        kindOf(e),
		Outcome:     outcomes[e.Action],
		Class:       int64(e.Class),
		Severity:    severities[e.Severity],
		Sandbox:     column(e.SandboxID),
		SandboxName: column(e.SandboxName),
		Process:     column(withoutSecrets(e.Binary)),
		Host:        column(NormalHost(withoutSecrets(host[strings.LastIndexByte(host, '@')+1:]))),
		Port:        int64(e.Port),
		Method:      column(e.Method),
		Path:        column(withoutSecrets(e.Path)),
		Rule:        column(named(e.Rule)),
		Detail:      column(withoutSecrets(detailOf(e))),
		ID:          ID{Event: hex.EncodeToString(sum[:]), Occurrence: 1},
		Line:        string(e.Raw),
	}
}

var (
	outcomes   = map[ocsf.Action]string{ocsf.Allowed: Allowed, ocsf.Denied: Denied}
	severities = map[ocsf.Severity]string{
		ocsf.Informational: "informational", ocsf.Low: "low", ocsf.Medium: "medium", ocsf.High: "high",
		ocsf.Critical: "critical", ocsf.Fatal: "fatal",
	}
)

func kindOf(e *ocsf.Event) string {
	switch e.Class {
	case ocsf.Network, ocsf.HTTP, ocsf.SSH, ocsf.Process:
		if e.Action != ocsf.NoDecision {
			return Action
		}
	case ocsf.Finding:
		return Anomaly
	case ocsf.Config:
		return Policy
	}
	return Other
}

// detailOf describes e from its structured fields. Messages and free-text reasons quote command lines and URLs in no
// fixed form, so they stay in the line.
func detailOf(e *ocsf.Event) string {
	switch {
	case e.Class == ocsf.Finding && e.FindingTitle != "":
		return e.FindingTitle
	case e.Class == ocsf.Config && e.PolicyRevision != "":
		return cmp.Or(e.State, "policy") + " revision " + e.PolicyRevision
	case e.Class == ocsf.Config && e.State != "":
		return e.State
	case isAudited(e):
		return "against policy, in audit mode"
	case isCode(e.StatusDetail):
		return e.StatusDetail
	case e.Method != "":
		return ""
	case e.ClassName != "" && e.Activity != "":
		return e.ClassName + ": " + e.Activity
	}
	return e.ClassName
}

// isAudited reports whether a request went through only because its endpoint does not enforce. Nothing but the second
// word of the message says so.
func isAudited(e *ocsf.Event) bool {
	_, rest, _ := strings.Cut(e.Message, " ")
	return e.Action == ocsf.Allowed && strings.HasPrefix(strings.TrimPrefix(rest, "decision="), "audit ")
}

// isCode reports whether a reason is one of OpenShell's fixed words, such as policy_dns_ineligible.
func isCode(reason string) bool {
	return reason != "" && strings.Trim(reason, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// named drops the "-" that stands for none.
func named(s string) string {
	if s == "-" {
		return ""
	}
	return s
}

var userInfo = regexp.MustCompile(`//[^/]*@`)

// withoutSecrets drops what may be a URL's query, fragment or user info.
func withoutSecrets(s string) string {
	if strings.Contains(s, "@") {
		s = userInfo.ReplaceAllString(s, "//")
	}
	if end := strings.IndexAny(s, "?#"); end >= 0 {
		return s[:end]
	}
	return s
}

// maxColumn keeps a value within what PostgreSQL can index. The line keeps all of it.
const maxColumn = 1024

// column makes s fit a text column in both stores, so that no event can keep itself, or its batch, out of the ledger.
func column(s string) string {
	s = strings.ReplaceAll(s, "\x00", "\uFFFD")
	if len(s) > maxColumn {
		return strings.ToValidUTF8(s[:maxColumn], "") + "…"
	}
	return s
}
