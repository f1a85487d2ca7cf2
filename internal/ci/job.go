// Package ci speaks to CI runners: it learns which job this is, and hands results back in the runner's protocol.
package ci

// Job is the CI job that signoff runs in. The zero value means no known CI system.
type Job struct {
	System            System
	ServerURL         string // https://github.com
	Repository        string // owner/name
	RepositoryID      string
	OwnerID           string
	Public            bool   // the repository is known to be public
	Ref               string // refs/heads/main
	Commit            string
	WorkflowPath      string // .github/workflows/x.yml
	WorkflowRef       string // the ref of the workflow file
	Event             string
	RunnerEnvironment string
	RunID             string // shared by every job and attempt of one pipeline
	Attempt           string
	Name              string // tells the jobs of one run apart
	RunURL            string
	Workspace         string // the top of the checkout
}

// System is a CI system.
type System string

// The systems whose variables signoff reads.
const (
	GitHub System = "github"
	GitLab System = "gitlab"
)

// RepositoryURL returns the repository's address, or "" outside CI.
func (j Job) RepositoryURL() string {
	if j.Repository == "" {
		return ""
	}
	return j.ServerURL + "/" + j.Repository
}

// Run identifies the pipeline run across repositories, or is "" outside CI. Every attempt has the same one.
func (j Job) Run() string {
	if j.RunID == "" {
		return ""
	}
	return j.RepositoryURL() + "#" + j.RunID
}
