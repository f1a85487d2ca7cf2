// Package gateway is the step that makes a fresh runner ready: OpenShell, a gateway, profiles, providers and the audit
// export.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/deployment"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/openshell"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/steps"
)

// Command is signoff gateway.
var Command = steps.Define(steps.Spec{
	Name:    "gateway",
	Summary: "Make a fresh Linux runner ready: OpenShell, a gateway, providers and the audit export",
	Details: "It does only what is missing, so it is safe to repeat. OpenShell " + openshell.Version + " goes to ~/.local/bin " +
		"once its checksum is verified. Each provider in signoff.yaml takes its credentials from the variables that its " +
		"profile names; where one is not set it gets a dummy, which is enough to approve with. A gateway that signoff did " +
		"not start gains the missing profiles and providers, and keeps its settings.",
	Example: "  NVIDIA_API_KEY=... signoff gateway",
	Outputs: []steps.Output{
		{Name: "gateway", Help: "the name of the active gateway"},
		{Name: "openshell-path", Help: "the path of the openshell command"},
	},
}, Run)

// Options are the step's options.
type Options struct {
	Project     steps.Project
	Reconfigure bool
	DownloadURL string
}

// Declare adds the flags.
func (o *Options) Declare(f *steps.Flags) {
	o.Project.Declare(f)
	f.BoolVar(&o.Reconfigure, "reconfigure", false,
		"change an existing gateway too: switch its audit export on, and give its providers the credentials in the environment")
	f.StringVar(&o.DownloadURL, "download-url", openshell.ReleaseURL, "the `URL` of the folder that holds OpenShell's release files")
}

// Result says what was there and what was done.
type Result struct {
	check.Set
	Gateway string `json:"gateway"`
	Path    string `json:"openshell_path"`
}

// preparation is one run of the step.
type preparation struct {
	Options
	env     steps.Env
	client  openshell.Client
	release *url.URL
	checks  []check.Result
}

func (p *preparation) report(result check.Result) { p.checks = append(p.checks, result) }

// Run does what is missing.
func Run(ctx context.Context, env steps.Env, o Options) (*Result, error) {
	steps.WithdrawSecrets()
	release, err := openshell.ParseReleaseURL(o.DownloadURL)
	if err != nil {
		return nil, fmt.Errorf("--download-url %w", err)
	}
	c, err := o.Project.LoadIfPresent()
	if err != nil {
		return nil, err
	}
	profiles, err := deployment.Providers(c)
	if err != nil {
		return nil, err
	}
	wanted := wantedProviders(env, c, profiles)

	p := &preparation{Options: o, env: env, release: release}
	path, err := p.ensureCLI(ctx)
	if err != nil {
		return nil, err
	}
	name, err := p.ensureGateway(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.ensureProviders(ctx, name, wanted); err != nil {
		return nil, err
	}
	if err := p.ensureAuditExport(ctx, name); err != nil {
		return nil, err
	}
	return &Result{Set: check.NewSet(p.checks), Gateway: name, Path: path}, nil
}

// program returns the path of one of OpenShell's programs, and installs it if there is none.
func (p *preparation) program(ctx context.Context, name string) (path, how string, err error) {
	if path, err = openshell.Locate(name); err == nil {
		return path, "found", nil
	}
	p.env.Progressf("installing %s %s", name, openshell.Version)
	path, err = openshell.Install(ctx, p.release, name)
	return path, "installed", err
}

func (p *preparation) ensureCLI(ctx context.Context) (string, error) {
	path, how, err := p.program(ctx, openshell.CLI)
	if err != nil {
		return "", err
	}
	version, err := p.client.CLIVersion(ctx)
	if err != nil {
		return "", err
	}
	switch openshell.SupportFor(version) {
	case openshell.Unsupported: // replacing it could strand the sandboxes of its gateway
		return "", fault.WithHint(fault.Refusef("%s is OpenShell %s, which is not supported, and is left alone", path, cmp.Or(version, "of no known version")),
			openshell.UpgradeHint)
	case openshell.Unqualified:
		p.report(check.Warnf("cli.version", "%s OpenShell %s, which is unqualified: signoff is written for %s", how, version, openshell.Version))
	default:
		p.report(check.Passf("cli.version", "%s OpenShell %s", how, version))
	}
	return path, nil
}

func (p *preparation) ensureGateway(ctx context.Context) (string, error) {
	gateway, err := p.client.Connect(ctx)
	switch {
	case err == nil:
		p.report(check.Passf("gateway", "%q was running", gateway.Name))
		return gateway.Name, nil
	case gateway.Name != openshell.OwnGateway && !errors.Is(err, openshell.ErrNoGateway):
		return "", err // someone chose that gateway, and a local one is no substitute
	}
	server, _, err := p.program(ctx, openshell.Server)
	if err != nil {
		return "", err
	}
	p.env.Progressf("starting a gateway")
	if gateway, err = p.client.StartGateway(ctx, server); err != nil {
		return "", err
	}
	p.report(check.Passf("gateway", "started and registered %q", gateway.Name))
	return gateway.Name, nil
}

func (p *preparation) ensureAuditExport(ctx context.Context, gateway string) error {
	const id = "audit.export"
	switch on, err := p.client.AuditExport(ctx); {
	case err != nil:
		return err
	case on:
		p.report(check.Passf(id, "was on"))
	case gateway == openshell.OwnGateway || p.Reconfigure:
		p.report(check.Passf(id, "switched on"))
		return p.client.EnableAuditExport(ctx)
	default:
		p.report(check.Warnf(id, "is off, and was left so since signoff did not start this gateway; a run needs it").
			WithHint("switch it on for every sandbox there with: signoff gateway --reconfigure"))
	}
	return nil
}

// View lays the result out.
func (r *Result) View() report.View {
	v := report.View{Title: "The gateway is ready", Refused: !r.OK, Checks: r.Checks, Facts: []report.Fact{
		{Label: "gateway", Value: r.Gateway, Output: "gateway"},
		{Label: "command", Value: r.Path, Output: "openshell-path"},
	}}
	if !r.OK {
		v.Title = "The gateway is not ready"
	}
	if _, err := exec.LookPath(openshell.CLI); err != nil {
		v.Notes = []string{"signoff finds openshell there; to run it yourself, add " + filepath.Dir(r.Path) + " to PATH"}
	}
	return v
}
