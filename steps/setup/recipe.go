package setup

import (
	"crypto/rand"
	_ "embed"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/openshell"
	"github.com/signoff-ci/signoff/internal/openshell/preset"
	"github.com/signoff-ci/signoff/internal/report"
)

// folder is where the recipe writes its files.
const folder = "signoff-setup"

//go:embed recipe.sh.tmpl
var recipeTemplate string

// recipe is what the template is filled with. Every user's text in it goes through quote, comment or write.
type recipe struct {
	Profile                         preset.Profile
	Provider, Model, Image, Sandbox string
	PolicyFile                      string
	PolicyText                      string // "" for a file of the user's own
	Command                         []string
	Warnings, Notes                 []string
}

func (r recipe) render() (string, error) {
	var text strings.Builder
	err := template.Must(template.New("recipe").Funcs(template.FuncMap{
		"quote": shellescape.Quote, "command": shellescape.QuoteCommand, "comment": report.Safe, "write": writeFile,
		"folder": func() string { return folder }, "auditCommand": func() string { return openshell.AuditExportCommand },
	}).Parse(recipeTemplate)).Execute(&text, r)
	return text.String(), err
}

// writeFile returns a command that writes content, which the shell takes as it is, to path.
func writeFile(path, content string) string {
	end := "EOF"
	if strings.Contains(content, end) {
		end += rand.Text()
	}
	return "cat > " + shellescape.Quote(path) + " <<'" + end + "'\n" + strings.TrimSuffix(content, "\n") + "\n" + end
}

// Job returns the job config that matches the profile.
func (r recipe) Job() (string, error) {
	type block struct {
		BaseURL        string `json:"baseUrl"`
		CredentialEnv  string `json:"credentialEnv,omitzero"`
		Credentialless bool   `json:"credentialless,omitzero"`
		APIMode        string `json:"apiMode,omitzero"`
		TimeoutMS      int    `json:"timeoutMs"`
	}
	job := struct {
		Provider  string `json:"provider"`
		Model     string `json:"model"`
		OpenShell block  `json:"openshell"`
	}{r.Profile.API, r.Model, block{
		BaseURL: r.Profile.BaseURL, CredentialEnv: r.Profile.CredentialEnv, Credentialless: r.Profile.CredentialEnv == "", TimeoutMS: 300_000,
	}}
	if r.Profile.API == "openai" {
		job.OpenShell.APIMode = "chat"
	}
	text, err := json.Marshal(job, jsontext.WithIndent("  "))
	return string(text), err
}
