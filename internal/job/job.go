// Package job reads an operator job config: JSON with comments that says which model an agent calls, where, and with
// which credential. Only the parts that concern OpenShell are checked; the rest belongs to the agent.
package job

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// maxProblems bounds what one file can make signoff print.
const maxProblems = 20

// Job is a checked job config.
type Job struct {
	File     string
	Provider string // "" if the job names none, as is Model
	Model    string
	Routes   []Route // empty for a job that does not use OpenShell
}

// Route is one model endpoint that the job reaches through OpenShell: its openshell block, or a model role.
type Route struct {
	Key           string // dotted, such as "openshell" or "inference.roles.brain"
	Line          int
	BaseURL       *url.URL // has no user info, query or fragment
	CredentialEnv string   // "" for a credentialless endpoint

	calls []string // where under BaseURL a model call may go
}

// Load reads and checks a job config, reporting every problem with its line.
func Load(path string) (*Job, error) {
	text, err := userfile.Text(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is [Load] for UTF-8 text. Errors begin with name.
func Parse(name string, text []byte) (*Job, error) {
	if err := userfile.UnmarshalJSON(name, text, new(jsontext.Value)); err != nil {
		return nil, err
	}
	tree, err := hujson.Parse(fmt.Appendln(nil, string(text))) // the newline ends a closing line comment
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	root := node{value: &tree}
	if !root.isObject() {
		return nil, fault.WithHint(fmt.Errorf("%s: a job config is a JSON object", name), "signoff setup prints one")
	}
	r := reader{text: text, job: &Job{File: name, Provider: root.get("provider").text(), Model: root.get("model").text()}}
	r.readBlock(root)
	r.readRoles(root)
	if err := errors.Join(r.problems...); err != nil {
		return nil, fault.WithHint(err, "%s", r.hint())
	}
	return r.job, nil
}

type reader struct {
	text     []byte
	job      *Job
	problems []error
	retired  bool // the job still calls inference.local

	line, offset int // the last line looked up, counted from 0, and where
}

func (r *reader) hint() string {
	if r.retired {
		return Migration
	}
	return "docs/openshell.md describes the job config, and signoff setup prints one"
}

// lineOf counts on from the previous answer, so that a file of many roles is read once.
func (r *reader) lineOf(n node) int {
	if n.value.StartOffset < r.offset {
		r.line -= userfile.LineAt(r.text[n.value.StartOffset:], r.offset-n.value.StartOffset) - 1
	} else {
		r.line += userfile.LineAt(r.text[r.offset:], n.value.StartOffset-r.offset) - 1
	}
	r.offset = n.value.StartOffset
	return r.line + 1
}

// failf reports a problem with parent's member name, at the parent if the member is missing.
func (r *reader) failf(parent node, name, format string, args ...any) {
	if len(r.problems) == maxProblems {
		return
	}
	at := parent.get(name)
	if at.value == nil {
		at.value = parent.value
	}
	r.problems = append(r.problems, fmt.Errorf("%s:%d: %s: %s", r.job.File, r.lineOf(at), at.key(), fmt.Sprintf(format, args...)))
}

func (r *reader) readBlock(root node) {
	for member := range root.children() {
		// Taking this for an unrelated key would turn every check off.
		if member.name != "openshell" && strings.EqualFold(member.name, "openshell") {
			r.failf(root, member.name, `write the key as "openshell"`)
		}
	}
	block := root.get("openshell")
	switch {
	case block.value == nil || block.get("enabled").kind() == 'f':
		return
	case !block.isObject():
		r.failf(root, "openshell", "must be an object; remove the key for a job that runs outside OpenShell")
		return
	}
	r.checkBlockKeys(block)
	r.checkProvider(root)
	r.readRoute(block, r.job.Provider)
}

// readRoles finds every object whose route is "openshell". Agents differ in where they keep their model roles.
func (r *reader) readRoles(parent node) {
	for role := range parent.children() {
		if strings.EqualFold(strings.TrimSpace(role.get("route").text()), "openshell") {
			if role.get("provider").value != nil {
				r.checkProvider(role)
			}
			r.readRoute(role, role.get("provider").text())
		}
		r.readRoles(role)
	}
}
