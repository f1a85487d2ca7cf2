// Package ocsf reads the OCSF event logs that OpenShell 0.0.x and 0.1.x write.
package ocsf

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
type Event struct {
	Line int    // counted from 1
	Raw  []byte // the event's JSON as it stands in the log

	Class        Class
	ClassName    string
	Activity     string
	Time         int64 // Unix milliseconds
	Severity     Severity
	Action       Action
	Message      string
	StatusDetail string

	UID            string // unique in 0.1; in 0.0.x the sandbox id
	SandboxID      string
	SandboxName    string
	ImageID        string // from 0.1.8
	ImageName      string
	ProductVersion string

	Binary    string   // the acting process, or for a process event the launched one
	Ancestors []string // its parents, nearest first
	PID       int

	Host     string
	IP       string
	Port     int
	Method   string
	Path     string
	Rule     string
	RuleType string // opa, l7 or middleware

	State          string // of a configuration event: loaded, detected, published...
	PolicyHash     string
	PolicyRevision string

	FindingTitle string
}
