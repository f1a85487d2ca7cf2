package ocsf

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
	"github.com/signoff-ci/signoff/internal/pyjson"
	"github.com/signoff-ci/signoff/internal/pyjson/pyjsontest"
)

// The reference reader: one line after another, decoded by a library into structs.

type refContainer struct {
	UID   string `json:"uid"`
	Name  string `json:"name"`
	Image struct {
		UID  string `json:"uid"`
		Name string `json:"name"`
	} `json:"image"`
}

type refProcess struct {
	Name   string      `json:"name"`
	Parent *refProcess `json:"parent_process"`
}

type refEvent struct {
	Class        *Class `json:"class_uid"`
	ClassName    string `json:"class_name"`
	Activity     string `json:"activity_name"`
	Time         *int64 `json:"time"`
	Severity     string `json:"severity"`
	SeverityID   int    `json:"severity_id"`
	Action       string `json:"action"`
	ActionID     int    `json:"action_id"`
	Disposition  string `json:"disposition"`
	StatusDetail string `json:"status_detail"`
	Message      string `json:"message"`
	State        string `json:"state"`
	Metadata     *struct {
		UID     string `json:"uid"`
		Product struct {
			Version string `json:"version"`
		} `json:"product"`
	} `json:"metadata"`
	Container refContainer `json:"container"`
	Device    struct {
		Container refContainer `json:"container"`
	} `json:"device"`
	Actor struct {
		Process refProcess `json:"process"`
	} `json:"actor"`
	Process     refProcess `json:"process"`
	Destination struct {
		Domain   string `json:"domain"`
		Hostname string `json:"hostname"`
		IP       string `json:"ip"`
		Port     int    `json:"port"`
	} `json:"dst_endpoint"`
	Request struct {
		Method string `json:"http_method"`
		URL    struct {
			Hostname string `json:"hostname"`
			Path     string `json:"path"`
			Port     int    `json:"port"`
		} `json:"url"`
	} `json:"http_request"`
	Rule struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"firewall_rule"`
	Finding struct {
		Title string `json:"title"`
	} `json:"finding_info"`
	Unmapped jsontext.Value `json:"unmapped"`
}

func (r *refEvent) unmapped(name string) string {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(r.Unmapped, &members)
	var text string
	if value := members[name]; json.Unmarshal(value, &text) != nil && !strings.ContainsRune("[{", rune(value.Kind())) {
		return string(value)
	}
	return text
}

func refEnumerated(words string, id int, word string) (int, error) {
	names := strings.Fields(words)
	named := 1 + slices.IndexFunc(names, func(name string) bool { return len(name) == len(word) && strings.EqualFold(name, word) })
	if id < 1 || id > len(names) {
		return named, nil
	}
	if named != 0 && named != id {
		return 0, errors.New("contradiction")
	}
	return id, nil
}

func referenceEvent(text []byte) (*Event, error) {
	raw := bytes.Trim(text, " \t\r\n")
	canonical, err := pyjson.Canonical(raw)
	if err != nil {
		return nil, err
	}
	var r refEvent
	if err := json.Unmarshal(canonical, &r); err != nil {
		return nil, err
	}
	if r.Class == nil || r.Time == nil || r.Metadata == nil {
		return nil, errors.New("incomplete")
	}
	action, err1 := refEnumerated("allowed denied observed modified", r.ActionID, r.Action)
	if action = []int{0, 1, 2, 1, 1}[action]; r.ActionID == 0 && r.Action == "" {
		action, _ = refEnumerated("allowed blocked", 0, r.Disposition)
	}
	severity, err2 := refEnumerated("informational low medium high critical fatal", r.SeverityID, r.Severity)
	top, device, url, process := r.Container, r.Device.Container, r.Request.URL, r.Actor.Process
	if *r.Class == Process {
		process = r.Process
	}
	e := &Event{
		Raw: raw, Text: text, Canonical: canonical,
		Class: *r.Class, ClassName: r.ClassName, Activity: r.Activity, Time: *r.Time,
		Severity: Severity(severity), Action: Action(action),
		Message: r.Message, StatusDetail: r.StatusDetail,
		UID: r.Metadata.UID, ProductVersion: r.Metadata.Product.Version,
		SandboxID: cmp.Or(top.UID, device.UID, r.unmapped("sandbox_id")), SandboxName: cmp.Or(top.Name, device.Name),
		ImageID: cmp.Or(top.Image.UID, device.Image.UID), ImageName: cmp.Or(top.Image.Name, device.Image.Name),
		Binary: process.Name,
		Host:   cmp.Or(r.Destination.Domain, r.Destination.Hostname, url.Hostname), IP: r.Destination.IP,
		Port: cmp.Or(r.Destination.Port, url.Port), Method: r.Request.Method, Path: url.Path,
		Rule: r.Rule.Name, RuleType: r.Rule.Type, State: r.State, PolicyHash: r.unmapped("policy_hash"),
		PolicyRevision: cmp.Or(r.unmapped("version"), strings.TrimPrefix(r.unmapped("policy_version"), "v")),
		FindingTitle:   r.Finding.Title,
	}
	if e.SandboxID == "" && earlyVersion.MatchString(e.ProductVersion) {
		e.SandboxID = e.UID
	}
	for parent := process.Parent; parent != nil; parent = parent.Parent {
		if parent.Name != "" && parent.Name != "-" {
			e.Ancestors = append(e.Ancestors, parent.Name)
		}
	}
	return e, errors.Join(err1, err2)
}

var earlyVersion = regexp.MustCompile(`^v?0\.0\.`)

// outcome is all that a handler learns of a log.
type outcome struct {
	events []*Event
	bad    []int  // lines
	text   []byte // of events and blank lines
}

func referenceRead(log []byte) (o outcome) {
	for i, line := range slices.Collect(bytes.Lines(log)) {
		e, err := referenceEvent(line)
		switch {
		case len(bytes.Trim(line, " \t\r\n\v\f")) == 0:
		case err != nil:
			o.bad = append(o.bad, i+1)
			continue
		default:
			e.File, e.Line = "log", i+1
			o.events = append(o.events, e)
		}
		o.text = append(o.text, line...)
	}
	return o
}

func (o *outcome) handler() Handler {
	return Handler{
		Event: func(e *Event) error {
			c := *e
			c.Raw, c.Text, c.Canonical = bytes.Clone(e.Raw), bytes.Clone(e.Text), bytes.Clone(e.Canonical)
			o.events, o.text = append(o.events, &c), append(o.text, e.Text...)
			return nil
		},
		BadLine: func(e *LineError) error { o.bad = append(o.bad, e.Line); return nil },
		Blank:   func(text []byte) error { o.text = append(o.text, text...); return nil },
	}
}

func equalsReference(t *testing.T, log []byte) {
	var got outcome
	err := ReadKept(t.Context(), "log", iotest.DataErrReader(bytes.NewReader(log)), got.handler())
	want := referenceRead(log)
	if empty := len(want.events)+len(want.bad) == 0; empty != errors.Is(err, ErrNoEvidence) || !empty && err != nil {
		t.Fatalf("got the error %v", err)
	}
	if !slices.Equal(got.bad, want.bad) {
		t.Fatalf("bad lines are %v, want %v", got.bad, want.bad)
	}
	if len(got.events) != len(want.events) || !bytes.Equal(got.text, want.text) {
		t.Fatalf("got %d events in %d bytes, want %d in %d", len(got.events), len(got.text), len(want.events), len(want.text))
	}
	for i, e := range got.events {
		if !reflect.DeepEqual(e, want.events[i]) {
			t.Fatalf("%s\n got %+v\nwant %+v", e.Raw, e, want.events[i])
		}
	}
}

// TestEqualsReference damages a log of many blocks in many ways, so that each way meets the edge of a block.
func TestEqualsReference(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	member := regexp.MustCompile(`":("[^"]*"|\d+)`)
	var log []byte
	for line := range bytes.Lines(ocsftest.Log(ocsftest.Options{Events: 6000})) {
		switch random.IntN(8) {
		case 0:
			line = append(bytes.Clone(line[:random.IntN(len(line))]), '\n')
		case 1:
			line = slices.Concat([]byte("\n \f\r\n\t"), line[:len(line)-1], []byte(" \r\n"))
		case 2, 3:
			values := member.FindAllSubmatchIndex(line, -1)
			at := values[random.IntN(len(values))]
			line = slices.Concat(line[:at[2]], pyjsontest.Document(random), line[at[3]:])
		}
		log = append(log, line...)
	}
	equalsReference(t, log)
}

var seeds = []string{
	everything,
	`{"class_uid":1007,"time":-0,"metadata":{"uid":"s","product":{"version":"v0.0.9"}},"process":{"name":"a","pid":1},` +
		`"severity_id":99,"severity":"HIGH","unmapped":{"policy_version":"v2","sandbox_id":null}}` + "\r\n\n[]",
}

func FuzzEqualsReference(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(equalsReference)
}
