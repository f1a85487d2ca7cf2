package ci

import (
	"cmp"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
)

// The variables through which a system that signoff does not know, such as Jenkins or Tekton, names its run.
const (
	RunIDVariable  = "SIGNOFF_RUN_ID"
	RunURLVariable = "SIGNOFF_RUN_URL"
)

// CurrentJob reads the job from the runner's variables.
func CurrentJob(getenv func(string) string) Job {
	switch {
	case getenv("GITHUB_ACTIONS") == "true":
		return githubJob(getenv)
	case getenv("GITLAB_CI") == "true":
		return gitlabJob(getenv)
	}
	return Job{RunID: strings.TrimSpace(getenv(RunIDVariable)), RunURL: strings.TrimSpace(getenv(RunURLVariable))}
}

func githubJob(getenv func(string) string) Job {
	j := Job{
		System:            GitHub,
		ServerURL:         strings.TrimSuffix(cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com"), "/"),
		Repository:        getenv("GITHUB_REPOSITORY"),
		RepositoryID:      getenv("GITHUB_REPOSITORY_ID"),
		OwnerID:           getenv("GITHUB_REPOSITORY_OWNER_ID"),
		Public:            githubVisibility(getenv("GITHUB_EVENT_PATH")) == "public",
		Ref:               getenv("GITHUB_REF"),
		Commit:            getenv("GITHUB_SHA"),
		Workspace:         getenv("GITHUB_WORKSPACE"),
		Event:             getenv("GITHUB_EVENT_NAME"),
		RunnerEnvironment: getenv("RUNNER_ENVIRONMENT"),
		RunID:             getenv("GITHUB_RUN_ID"),
		Attempt:           cmp.Or(getenv("GITHUB_RUN_ATTEMPT"), "1"),
		Name:              getenv("GITHUB_JOB"),
	}
	// At the first @: a tag may hold more of them.
	workflow := strings.TrimPrefix(getenv("GITHUB_WORKFLOW_REF"), j.Repository+"/")
	j.WorkflowPath, j.WorkflowRef, _ = strings.Cut(workflow, "@")
	if j.RunID != "" {
		j.RunURL = j.RepositoryURL() + "/actions/runs/" + j.RunID + "/attempts/" + j.Attempt
	}
	return j
}

// githubVisibility returns "" when the event does not say, which callers take for private.
func githubVisibility(eventFile string) string {
	var event struct {
		Repository struct {
			Visibility string `json:"visibility"`
		} `json:"repository"`
	}
	data, err := os.ReadFile(eventFile)
	if err != nil || json.Unmarshal(data, &event) != nil {
		return ""
	}
	return event.Repository.Visibility
}

func gitlabJob(getenv func(string) string) Job {
	j := Job{
		System:       GitLab,
		ServerURL:    strings.TrimSuffix(getenv("CI_SERVER_URL"), "/"),
		Repository:   getenv("CI_PROJECT_PATH"),
		RepositoryID: getenv("CI_PROJECT_ID"),
		OwnerID:      getenv("CI_PROJECT_NAMESPACE_ID"),
		Public:       getenv("CI_PROJECT_VISIBILITY") == "public",
		Ref:          gitlabRef(getenv),
		Commit:       getenv("CI_COMMIT_SHA"),
		Workspace:    getenv("CI_PROJECT_DIR"),
		WorkflowPath: getenv("CI_CONFIG_PATH"),
		Event:        getenv("CI_PIPELINE_SOURCE"),
		RunID:        getenv("CI_PIPELINE_ID"),
		Attempt:      getenv("CI_JOB_ID"), // a retried job gets a new one
		Name:         getenv("CI_JOB_NAME"),
		RunURL:       getenv("CI_JOB_URL"),
	}
	_, configRef, _ := strings.Cut(getenv("CI_CONFIG_REF_URI"), "@")
	j.WorkflowRef = cmp.Or(configRef, j.Ref)
	return j
}

// gitlabRef returns the ref that GitLab puts in the job's identity token: for a merge request, the source branch.
func gitlabRef(getenv func(string) string) string {
	if tag := getenv("CI_COMMIT_TAG"); tag != "" {
		return "refs/tags/" + tag
	}
	if branch := cmp.Or(getenv("CI_COMMIT_BRANCH"), getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")); branch != "" {
		return "refs/heads/" + branch
	}
	return getenv("CI_MERGE_REQUEST_REF_PATH")
}
