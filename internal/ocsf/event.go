// Package ocsf reads the OCSF event logs that OpenShell 0.0.x and 0.1.x write.
//
// [Read] takes logs as users bring them, and [ReadKept] the plain JSON Lines file that evidence keeps. Both stream:
// lines are parsed on up to eight cores and handed over in order, on the caller's goroutine, in constant memory.
package ocsf

import "strings"

// Class is an OCSF class_uid.
type Class int

// The classes that signoff tells apart.
const (
	Base    Class = 0
	Process Class = 1007
	Finding Class = 2004
	Network Class = 4001
	HTTP    Class = 4002
	SSH     Class = 4007
	Config  Class = 5019
)

// Action is what OpenShell decided.
type Action int

// An event without an action, such as the supervisor's own session to the gateway, is no decision.
const (
	NoDecision Action = iota
	Allowed
	Denied
)

// Severity is an OCSF severity_id.
type Severity int

// The severities, rising.
const (
	Unrated Severity = iota
	Informational
	Low
	Medium
	High
	Critical
	Fatal
)

// Event is the part of one log line that signoff understands. The agent wrote some of its strings.
//
// The Event given to a callback is reused once that returns, and so are Raw, Text and Canonical. Its strings and
// Ancestors stay valid.
type Event struct {
	File      string
	Line      int    // counted from 1
	Raw       []byte // the event's JSON as it stands in the log
	Text      []byte // Raw with the white space and line end around it
	Canonical []byte // Raw as [pyjson.Canonical] prints it

	Class        Class
	ClassName    string
	Activity     string
	Time         int64 // Unix milliseconds
	Severity     Severity
	Action       Action
	Message      string
	StatusDetail string

	UID            string // unique in 0.1; in 0.0.x the sandbox id
	SandboxID      string // "" for a gateway event that concerns no sandbox
	SandboxName    string
	ImageID        string // from 0.1.8
	ImageName      string
	ProductVersion string

	Binary    string   // the acting process, or for a process event the launched one
	Ancestors []string // its parents, nearest first, without the "-" that stands for none

	Host     string // of the destination, else of the URL; "" if only IP is known
	IP       string
	Port     int
	Method   string
	Path     string
	Rule     string
	RuleType string // opa, l7 or middleware

	State          string // of a configuration event: loaded, detected, published...
	PolicyHash     string
	PolicyRevision string // "" in the event of a live reload, which gives only the hash

	FindingTitle string
}

// IsPolicyLoad reports whether e says that a policy took effect. Other things are loaded too, and name no policy.
func (e *Event) IsPolicyLoad() bool {
	return e.Class == Config && strings.EqualFold(e.State, "loaded") && (e.PolicyRevision != "" || e.PolicyHash != "")
}

// Before01 reports whether OpenShell 0.0.x wrote e.
func (e *Event) Before01() bool {
	return strings.HasPrefix(strings.TrimPrefix(e.ProductVersion, "v"), "0.0.")
}
