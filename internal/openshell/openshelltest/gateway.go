package openshelltest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const endpoint = "https://127.0.0.1:17670"

func (v *invocation) version() error { return v.sayf("openshell %s", v.Version) }

func (v *invocation) status() error {
	if err := v.parseJSON(); err != nil {
		return err
	}
	if v.Status == "not_configured" {
		return v.print(object{"status": v.Status})
	}
	s := object{"gateway": v.GatewayName, "server": endpoint, "status": v.Status, "authentication": object{"status": "authenticated"}}
	if v.Remote {
		s["server"] = "https://gateway.example.org"
	}
	if v.AuthFailed {
		s["authentication"] = object{"status": "failed"}
	}
	if v.Status == "connected" {
		s["version"] = cmp.Or(v.GatewayVersion, v.Version)
	} else {
		s["error"] = "connection refused"
	}
	return v.print(s)
}

func (v *invocation) gatewaySelect() error {
	operands, _, err := v.parse(1, 1)
	if err == nil && operands[0] != v.GatewayName {
		return errors.New("unknown gateway")
	}
	return err
}

func (v *invocation) gatewayAdd() error {
	name := v.String("name", "", "")
	v.Bool("local", false, "")
	if _, _, err := v.parse(1, 1); err != nil {
		return err
	}
	if v.Status != "not_configured" {
		return errors.New("gateway already exists")
	}
	if v.GatewayName, v.Status = *name, "disconnected"; v.Started {
		v.Status = "connected"
	}
	return nil
}

func (v *invocation) generateCerts() error {
	dir := v.String("output-dir", "", "")
	v.StringArray("server-san", nil, "")
	if _, _, err := v.parse(0, 0); err != nil {
		return err
	}
	return os.MkdirAll(*dir, 0o700)
}

// startGateway returns at once with 0, where the real one stays to serve.
func (v *invocation) startGateway() error {
	if _, err := os.Stat(os.Getenv("OPENSHELL_LOCAL_TLS_DIR")); err != nil {
		return errors.New("refusing to start without TLS material")
	}
	if v.Started = true; v.Status == "disconnected" {
		v.Status = "connected"
	}
	return nil
}

func (v *invocation) settingsGet() error {
	global, asJSON := v.Bool("global", false, ""), v.Bool("json", false, "")
	if _, _, err := v.parse(0, 0); err != nil || !*global || !*asJSON {
		return cmp.Or(err, usagef("the stand-in prints only --global --json here"))
	}
	value := "<unset>"
	if v.AuditExport {
		value = "true"
	}
	return v.print(object{"scope": "global", "settings_revision": 1, "settings": object{"ocsf_json_enabled": value}})
}

func (v *invocation) settingsSet() error {
	global, yes := v.Bool("global", false, ""), v.Bool("yes", false, "")
	key, value := v.String("key", "", ""), v.String("value", "", "")
	if _, _, err := v.parse(0, 0); err != nil {
		return err
	}
	if !*global || !*yes || *key != "ocsf_json_enabled" {
		return errors.New("needs --global, --yes and a known key")
	}
	v.AuditExport = *value == "true"
	return nil
}

type profile struct {
	ID          string
	Credentials []struct {
		EnvVars  []string `yaml:"env_vars"`
		Required bool
	}
	Endpoints []object
	Binaries  []any
}

func parseProfile(text string) (p profile, err error) {
	if err = yaml.Unmarshal([]byte(text), &p); err == nil && p.ID == "" {
		err = errors.New("provider profile id is required")
	}
	return p, err
}

func readProfile(path string) (id, text string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	p, err := parseProfile(string(data))
	return p.ID, string(data), err
}

func (v *invocation) profile(store bool) error {
	file := v.StringP("file", "f", "", "")
	if _, _, err := v.parse(0, 0); err != nil {
		return err
	}
	id, text, err := readProfile(*file)
	switch {
	case err != nil:
		return err
	case v.Profiles[id] != "":
		_ = v.sayf("error: custom provider profile '%s' already exists", id) // diagnostics go to standard output
		return errors.New("provider profile import failed")
	case store:
		v.Profiles = with(v.Profiles, id, text)
		return v.sayf("Imported 1 provider profile.")
	}
	return v.sayf("Provider profile lint passed.")
}

func (v *invocation) providerList() error {
	token := v.String("page-token", "0", "")
	if err := v.parseJSON(); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(v.Providers))
	start, _ := strconv.Atoi(*token)
	end, next := start+cmp.Or(v.PageSize, 100), ""
	if end < len(names) {
		next = strconv.Itoa(end)
	}
	page := []object{}
	for _, name := range names[start:min(end, len(names))] {
		p := v.Providers[name]
		page = append(page, object{"id": "id-" + name, "name": name, "type": p.Type, "credential_keys": slices.Sorted(maps.Keys(p.Credentials))})
	}
	return v.print(object{"providers": page, "next_page_token": next})
}

func (v *invocation) providerCreate() error {
	name, kind := v.String("name", "", ""), v.String("type", "", "")
	keys, existing := v.StringArray("credential", nil, ""), v.Bool("from-existing", false, "")
	if _, _, err := v.parse(0, 0); err != nil {
		return err
	}
	p, err := parseProfile(v.Profiles[*kind])
	switch _, taken := v.Providers[*name]; {
	case *name == "" || *existing && len(*keys) > 0:
		return usagef("needs --name, and at most one source of credentials")
	case err != nil:
		return fmt.Errorf("unsupported provider type or profile: %s", *kind)
	case taken:
		return errors.New("provider already exists")
	}
	for _, credential := range p.Credentials {
		if *existing {
			*keys = append(*keys, credential.EnvVars[0])
		}
		if credential.Required && len(*keys) == 0 {
			return fmt.Errorf("no credentials resolved for provider type '%s'", *kind)
		}
	}
	return v.storeProvider(*name, Provider{Type: *kind}, *keys)
}

func (v *invocation) providerUpdate() error {
	keys := v.StringArray("credential", nil, "")
	operands, _, err := v.parse(1, 1)
	if err != nil {
		return err
	}
	p, ok := v.Providers[operands[0]]
	if !ok {
		return errors.New("provider not found")
	}
	return v.storeProvider(operands[0], p, *keys)
}

func (v *invocation) storeProvider(name string, p Provider, keys []string) error {
	for _, key := range keys {
		key, value, _ := strings.Cut(key, "=")
		if value = cmp.Or(value, os.Getenv(key)); value == "" {
			return fmt.Errorf("--credential %s requires local env var '%[1]s' to be set", key)
		}
		p.Credentials = with(p.Credentials, key, value)
	}
	v.Providers = with(v.Providers, name, p)
	return nil
}
