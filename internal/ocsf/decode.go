package ocsf

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/signoff-ci/signoff/internal/pyjson"
)

// decoder turns JSON into events. A field of the wrong type is an error, since reading it as absent could hide an
// action; null is absent.
type decoder struct {
	strings strings.Builder
	err     error // the first fault in the current event
}

// stringBlock is how many bytes of strings share one allocation, and so what keeping one of them can cost.
const stringBlock = 1024

// alternatives holds what an event can say in more than one place.
type alternatives struct {
	action, severity     string
	actionID, severityID int
	disposition          string
	deviceSandbox        container
	sandbox              container
	unmappedSandbox      string
	actor, launched      process
	urlHost              string
	urlPort              int
	hasClass, hasTime    bool
	hasMetadata          bool
}

type container struct{ id, name, imageID, imageName string }

type process struct {
	name      string
	ancestors []string
}

// decode fills in e, which must be zero.
func (d *decoder) decode(root pyjson.Value, e *Event) error {
	if root.Kind() != pyjson.Object {
		return fmt.Errorf("not an OCSF event: the line holds %s", root.Kind())
	}
	d.err = nil
	var alt alternatives
	for m := range root.Children() {
		d.member(m, e, &alt)
	}
	switch {
	case d.err != nil:
		return d.err
	case !alt.hasClass:
		return errors.New("not an OCSF event: it has no class_uid")
	case !alt.hasTime:
		return errors.New("not an OCSF event: it has no time")
	case !alt.hasMetadata:
		return errors.New("not an OCSF event: it has no metadata")
	}
	return alt.settle(e)
}

func (d *decoder) member(m pyjson.Value, e *Event, alt *alternatives) {
	switch string(m.Name()) {
	case "class_uid":
		e.Class, alt.hasClass = Class(d.integer(m)), m.Kind() != pyjson.Null
	case "class_name":
		e.ClassName = d.string(m)
	case "activity_name":
		e.Activity = d.string(m)
	case "time":
		e.Time, alt.hasTime = d.integer(m), m.Kind() != pyjson.Null
	case "severity":
		alt.severity = d.string(m)
	case "severity_id":
		alt.severityID = int(d.integer(m))
	case "action":
		alt.action = d.string(m)
	case "action_id":
		alt.actionID = int(d.integer(m))
	case "disposition":
		alt.disposition = d.string(m)
	case "status_detail":
		e.StatusDetail = d.string(m)
	case "message":
		e.Message = d.string(m)
	case "state":
		e.State = d.string(m)
	case "metadata":
		alt.hasMetadata = m.Kind() != pyjson.Null
		d.metadata(m, e)
	case "container":
		alt.sandbox = d.container(m)
	case "device":
		if c, ok := d.find(m, "container"); ok {
			alt.deviceSandbox = d.container(c)
		}
	case "actor":
		if p, ok := d.find(m, "process"); ok {
			alt.actor = d.process(p)
		}
	case "process":
		alt.launched = d.process(m)
	case "dst_endpoint":
		d.endpoint(m, e)
	case "http_request":
		d.request(m, e, alt)
	case "firewall_rule":
		e.Rule, e.RuleType = d.stringAt(m, "name"), d.stringAt(m, "type")
	case "finding_info":
		e.FindingTitle = d.stringAt(m, "title")
	case "unmapped":
		d.unmapped(m, e, alt)
	}
}

func (d *decoder) metadata(v pyjson.Value, e *Event) {
	e.UID = d.stringAt(v, "uid")
	if product, ok := d.find(v, "product"); ok {
		e.ProductVersion = d.stringAt(product, "version")
	}
}

func (d *decoder) container(v pyjson.Value) container {
	c := container{id: d.stringAt(v, "uid"), name: d.stringAt(v, "name")}
	if image, ok := d.find(v, "image"); ok {
		c.imageID, c.imageName = d.stringAt(image, "uid"), d.stringAt(image, "name")
	}
	return c
}

func (d *decoder) process(v pyjson.Value) process {
	p := process{name: d.stringAt(v, "name")}
	for parent, ok := d.find(v, "parent_process"); ok; parent, ok = d.find(parent, "parent_process") {
		if name := d.stringAt(parent, "name"); name != "" && name != "-" {
			p.ancestors = append(p.ancestors, name)
		}
	}
	return p
}

func (d *decoder) endpoint(v pyjson.Value, e *Event) {
	e.Host = cmp.Or(d.stringAt(v, "domain"), d.stringAt(v, "hostname"))
	e.IP, e.Port = d.stringAt(v, "ip"), d.intAt(v, "port")
}

func (d *decoder) request(v pyjson.Value, e *Event, alt *alternatives) {
	e.Method = d.stringAt(v, "http_method")
	if url, ok := d.find(v, "url"); ok {
		e.Path, alt.urlHost, alt.urlPort = d.stringAt(url, "path"), d.stringAt(url, "hostname"), d.intAt(url, "port")
	}
}

// unmapped is free-form, so no type is wrong there: a revision comes as a number or as a string.
func (d *decoder) unmapped(v pyjson.Value, e *Event, alt *alternatives) {
	for m := range v.Children() {
		if m.Kind() == pyjson.Null {
			continue
		}
		switch string(m.Name()) {
		case "sandbox_id":
			alt.unmappedSandbox = d.keep(m.Text())
		case "policy_hash":
			e.PolicyHash = d.keep(m.Text())
		case "policy_version": // the gateway's spelling, as in "v3"
			e.PolicyRevision = strings.TrimPrefix(d.keep(m.Text()), "v")
		case "version":
			e.PolicyRevision = cmp.Or(d.keep(m.Text()), e.PolicyRevision)
		}
	}
}

var (
	actionWords      = []string{Allowed: "allowed", Denied: "denied", "observed", "modified"}
	dispositionWords = []string{Allowed: "allowed", Denied: "blocked"}
	severityWords    = []string{
		Informational: "informational", Low: "low", Medium: "medium", High: "high", Critical: "critical", Fatal: "fatal",
	}
)

func (alt *alternatives) settle(e *Event) error {
	action, err := enumerated("action", actionWords, alt.actionID, alt.action)
	if err != nil {
		return err
	}
	// OpenShell says it neither way today. If it came to, reading that as no decision would hide traffic from replay.
	if Action(action) > Denied {
		action = int(Allowed)
	} else if alt.actionID == 0 && alt.action == "" {
		action, _ = enumerated("disposition", dispositionWords, 0, alt.disposition) // with no id, nothing contradicts
	}
	severity, err := enumerated("severity", severityWords, alt.severityID, alt.severity)
	if err != nil {
		return err
	}
	e.Action, e.Severity = Action(action), Severity(severity)

	e.SandboxID = cmp.Or(alt.sandbox.id, alt.deviceSandbox.id, alt.unmappedSandbox)
	if e.SandboxID == "" && e.Before01() {
		e.SandboxID = e.UID
	}
	e.SandboxName = cmp.Or(alt.sandbox.name, alt.deviceSandbox.name)
	e.ImageID = cmp.Or(alt.sandbox.imageID, alt.deviceSandbox.imageID)
	e.ImageName = cmp.Or(alt.sandbox.imageName, alt.deviceSandbox.imageName)

	p := alt.actor
	if e.Class == Process {
		p = alt.launched
	}
	e.Binary, e.Ancestors = p.name, p.ancestors
	e.Host, e.Port = cmp.Or(e.Host, alt.urlHost), cmp.Or(e.Port, alt.urlPort)
	return nil
}

// enumerated reads a value that OCSF gives as an id, as a word or as both. One that is not in words is 0.
func enumerated(field string, words []string, id int, word string) (int, error) {
	if id < 0 || id >= len(words) {
		id = 0
	}
	for named := 1; named < len(words); named++ {
		if len(word) != len(words[named]) || !strings.EqualFold(word, words[named]) {
			continue
		}
		if id != 0 && id != named {
			return 0, fmt.Errorf("%s_id %d contradicts %s %q", field, id, field, word)
		}
		return named, nil
	}
	return id, nil
}

// is reports whether v has the kind wanted, and notes a fault unless it has or is null.
func (d *decoder) is(v pyjson.Value, want pyjson.Kind) bool {
	if v.Kind() != want && v.Kind() != pyjson.Null && d.err == nil {
		d.err = fmt.Errorf("%s must be %s, not %s", v.Name(), want, v.Kind())
	}
	return v.Kind() == want
}

func (d *decoder) find(object pyjson.Value, name string) (pyjson.Value, bool) {
	if !d.is(object, pyjson.Object) {
		return pyjson.Value{}, false
	}
	return object.Member(name)
}

func (d *decoder) stringAt(object pyjson.Value, name string) string {
	if m, ok := d.find(object, name); ok {
		return d.string(m)
	}
	return ""
}

func (d *decoder) intAt(object pyjson.Value, name string) int {
	if m, ok := d.find(object, name); ok {
		return int(d.integer(m))
	}
	return 0
}

func (d *decoder) string(v pyjson.Value) string {
	if !d.is(v, pyjson.String) {
		return ""
	}
	return d.keep(v.Text())
}

func (d *decoder) integer(v pyjson.Value) int64 {
	if !d.is(v, pyjson.Integer) {
		return 0
	}
	n, err := strconv.ParseInt(string(v.Text()), 10, 64)
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("%s is out of range", v.Name())
	}
	return n
}

// keep copies text into a string that outlives the parser's buffer.
func (d *decoder) keep(text []byte) string {
	if d.strings.Cap()-d.strings.Len() < len(text) {
		d.strings.Reset()
		d.strings.Grow(max(len(text), stringBlock))
	}
	start := d.strings.Len()
	d.strings.Write(text)
	return d.strings.String()[start:]
}
