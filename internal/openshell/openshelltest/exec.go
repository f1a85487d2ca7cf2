package openshelltest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

func (v *invocation) sandboxExec() error {
	name := v.StringP("name", "n", "", "")
	v.String("workdir", "", "")
	v.Uint32("timeout", 0, "")
	v.StringArray("env", nil, "")
	v.Bool("no-tty", false, "")
	v.Bool("no-login-shell", false, "")
	_, command, err := v.parse(0, 0)
	if err != nil {
		return err
	}
	if len(command) == 0 {
		return usagef("a command is required")
	}
	s, err := v.sandbox([]string{*name})
	if err != nil {
		return err
	}
	v.logSession(s)
	switch {
	case command[0] == "true":
		return nil
	case command[0] == "test" && s.has(command[1], s.resolve(command[2])):
		return nil
	case command[0] == "test":
		return exit{code: 1}
	case strings.Contains(strings.Join(command, " "), "command -v curl"): // doctor's forbidden request
		v.logRequest(s, Request{Binary: "/usr/bin/curl", Method: "GET", Host: "example.com", Path: "/", Denied: !v.Unenforced})
		if v.Unenforced {
			return nil
		}
		return exit{7, "curl: (7) Couldn't connect to server\n"}
	}
	return v.runAgent(s)
}

func (v *invocation) runAgent(s *Sandbox) error {
	agent := v.Agent
	v.AgentRuns++
	v.stdout.WriteString(agent.Output)
	v.hang = v.hang || agent.Hang
	maps.Copy(s.Files, agent.Files)
	if agent.RotatesLog {
		s.Log = nil
	}
	for _, request := range agent.Requests {
		v.logRequest(s, request)
	}
	if agent.SetsPolicy != "" {
		revisions, err := v.revisionsOf(agent.SetsPolicy, s.Providers)
		if err != nil {
			return err
		}
		s.Revisions = append(s.Revisions, revisions[len(revisions)-1])
		v.logLoad(s)
	}
	if agent.SetsDigest != "" {
		v.RunsDigest = agent.SetsDigest
	}
	s.LogDead = agent.KillsLog
	return exit{code: agent.Exit}
}

// logs prints the shorthand lines, and never the JSON.
func (v *invocation) logs() error {
	s, err := v.sandbox(v.words)
	if err != nil {
		return err
	}
	for _, line := range s.Log {
		if !strings.Contains(line.Text, "OCSF-JSON") {
			_ = v.sayf("%s", line.Text)
		}
	}
	return nil
}

func (v *invocation) logLoad(s *Sandbox) {
	revision := len(s.Revisions)
	v.log(s, 5019, fmt.Sprintf("Acknowledged policy revision as loaded [version:%d]", revision), object{
		"state": "loaded", "state_id": 2, "unmapped": object{"policy_hash": policyHash(s.Revisions[revision-1]), "version": revision},
	})
}

func (v *invocation) logSession(s *Sandbox) {
	v.log(s, 4007, "SSH connection accepted on supervisor Unix socket", object{"action": "Allowed", "action_id": 1})
}

func (v *invocation) logRequest(s *Sandbox, r Request) {
	destination, actor := object{"domain": r.Host, "port": 443}, object{"process": object{"name": r.Binary, "pid": 0}}
	if r.Denied {
		v.log(s, 4001, "Transparent TCP denied before relay: endpoint "+r.Host+":443 is not allowed by any policy", object{
			"action": "Denied", "action_id": 2, "severity": "Medium", "severity_id": 3,
			"status_detail": "transparent_tcp_policy_denied", "dst_endpoint": destination, "actor": actor,
		})
		return
	}
	v.log(s, 4001, "CONNECT_L7 allowed "+r.Host+":443", object{
		"action": "Allowed", "action_id": 1, "dst_endpoint": destination, "actor": actor, "firewall_rule": object{"name": "rule", "type": "opa"},
	})
	v.log(s, 4002, fmt.Sprintf("L7_REQUEST allow %s %s:443%s reason=", r.Method, r.Host, r.Path), object{
		"action": "Allowed", "action_id": 1, "dst_endpoint": destination, "firewall_rule": object{"name": "rule", "type": "l7"},
		"http_request": object{"http_method": r.Method, "url": object{"scheme": "http", "hostname": r.Host, "port": 443, "path": r.Path}},
	})
}

var classNames = map[int]string{4001: "Network Activity", 4002: "HTTP Activity", 4007: "SSH Activity", 5019: "Device Config State Change"}

// log writes an event's shorthand line and, if the export is on, its JSON.
func (v *invocation) log(s *Sandbox, class int, message string, fields object) {
	now := time.Now().UTC()
	stamp := now.Format("2006-01-02T15:04:05.000Z")
	s.Log = append(s.Log, LogLine{At: now, Text: stamp + " OCSF EVENT [INFO] " + message})
	if !v.AuditExport || s.LogDead {
		return
	}
	event := object{
		"class_uid": class, "class_name": classNames[class], "category_uid": class / 1000, "activity_id": 1, "activity_name": "Open",
		"type_uid": class*100 + 1, "time": now.UnixMilli(), "severity": "Informational", "severity_id": 1, "message": message,
		"container": object{"name": s.Name, "uid": s.ID},
		"metadata": object{
			"uid": rand.Text(), "version": "1.8.0",
			"product": object{"name": "OpenShell Sandbox Supervisor", "vendor_name": "OpenShell", "version": v.Version},
		},
	}
	maps.Copy(event, fields)
	text, err := json.Marshal(event, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	s.Log = append(s.Log, LogLine{At: now, Text: stamp + " OCSF-JSON " + string(text)})
	shipped, err := os.OpenFile(filepath.Join(v.dir, shippedLog), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	defer shipped.Close()
	fmt.Fprintf(shipped, "%s\n", text)
}
