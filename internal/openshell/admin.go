package openshell

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/fault"
)

const auditSetting = "ocsf_json_enabled"

// AuditExportCommand switches the JSON audit export on.
const AuditExportCommand = "openshell settings set --global --key " + auditSetting + " --value true --yes"

// Provider is a provider on the gateway.
type Provider struct {
	Name    string `json:"name"`
	Profile string `json:"type"` // the profile's id
}

// providerPage is an object with a token for the next page or, from older releases, a bare list.
type providerPage struct {
	Providers []Provider `json:"providers"`
	Next      string     `json:"next_page_token"`
}

func (p *providerPage) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, &p.Providers)
	}
	type fields providerPage
	return json.UnmarshalDecode(d, (*fields)(p))
}

// Providers returns the gateway's providers by name, from every page of the list.
func (c Client) Providers(ctx context.Context) (map[string]Provider, error) {
	const maxPages = 1000
	providers, args := map[string]Provider{}, []string{"-o", "json"}
	for range maxPages {
		var page providerPage
		if err := c.command("provider list", args...).decode(ctx, &page); err != nil {
			return nil, err
		}
		for _, p := range page.Providers {
			providers[p.Name] = p
		}
		if page.Next == "" {
			return providers, nil
		}
		if slices.Contains(args, page.Next) {
			break
		}
		args = []string{"-o", "json", "--page-token", page.Next}
	}
	return nil, fault.Unavailablef("the pages of openshell provider list never end")
}

// ImportProfile imports a provider profile, and reports false if the gateway already has one with its id.
func (c Client) ImportProfile(ctx context.Context, file string) (imported bool, err error) {
	err = c.command("profile import", "-f", file).run(ctx)
	if said(err, "already exists") {
		return false, nil
	}
	return err == nil, err
}

// CreateProvider creates a provider. Credentials, by variable name, travel in the environment and not as arguments.
func (c Client) CreateProvider(ctx context.Context, p Provider, credentials map[string]string) error {
	return c.command("provider create", "--name", p.Name, "--type", p.Profile).with(credentials).run(ctx)
}

// SetCredentials replaces credentials of a provider.
func (c Client) SetCredentials(ctx context.Context, provider string, credentials map[string]string) error {
	return c.command("provider update", provider).with(credentials).run(ctx)
}

func (k call) with(credentials map[string]string) call {
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		k.args = append(k.args, "--credential", name)
		k.env = append(k.env, name+"="+credentials[name])
		k.secrets = append(k.secrets, credentials[name])
	}
	return k
}

// switchSetting is true, "true", or an object with such a value.
type switchSetting bool

func (s *switchSetting) UnmarshalJSON(text []byte) error {
	var wrapped struct {
		Value jsontext.Value `json:"value"`
	}
	if json.Unmarshal(text, &wrapped) == nil {
		text = wrapped.Value
	}
	*s = switchSetting(strings.EqualFold(strings.Trim(string(text), `"`), "true"))
	return nil
}

type settingsDocument struct {
	Settings map[string]switchSetting `json:"settings"`
	Bare     switchSetting            `json:"ocsf_json_enabled"`
}

// AuditExport reports whether new sandboxes write their events as JSON.
func (c Client) AuditExport(ctx context.Context) (bool, error) {
	var document settingsDocument
	err := c.command("settings get", "--global", "--json").decode(ctx, &document)
	return bool(document.Settings[auditSetting] || document.Bare), err
}

// EnableAuditExport switches that on for the whole gateway, and reads it back.
func (c Client) EnableAuditExport(ctx context.Context) error {
	if err := c.command("settings set", "--global", "--key", auditSetting, "--value", "true", "--yes").run(ctx); err != nil {
		return err
	}
	on, err := c.AuditExport(ctx)
	if err == nil && !on {
		return fault.Unavailablef("the gateway accepted %s but still shows it as off", auditSetting)
	}
	return err
}

// HasGlobalPolicy reports whether a gateway-wide policy replaces that of every sandbox.
func (c Client) HasGlobalPolicy(ctx context.Context) (bool, error) {
	out, err := c.command("policy get", "--global", "-o", "json").output(ctx)
	switch {
	case isNotFound(err) || said(err, "no global policy"):
		return false, nil
	case err != nil || !documentStart.Match(out):
		return false, err
	}
	var latest struct {
		revision
		Status string `json:"status"`
	}
	if err := decodeJSON(out, &latest); err != nil {
		return false, fault.Unavailablef("openshell policy get --global: %w", err)
	}
	// A deleted global policy stays in the history, as superseded.
	return (latest.Number > 0 || latest.Hash != "") && !strings.EqualFold(latest.Status, "superseded"), nil
}
