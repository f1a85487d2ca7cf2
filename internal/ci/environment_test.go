package ci

import (
	"os"
	"path/filepath"
	"testing"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCurrentJob(t *testing.T) {
	for name, c := range map[string]struct {
		env  variables
		want Job
	}{
		"GitHub, on a tag that holds @": {
			variables{
				"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://git.example.org", "GITHUB_REPOSITORY": "o/r",
				"GITHUB_REPOSITORY_ID": "7", "GITHUB_REPOSITORY_OWNER_ID": "8", "GITHUB_SHA": "abc", "GITHUB_EVENT_NAME": "push",
				"GITHUB_REF": "refs/tags/bot@1.0.0", "GITHUB_WORKFLOW_REF": "o/r/.github/workflows/x.yml@refs/tags/bot@1.0.0",
				"GITHUB_RUN_ID": "42", "GITHUB_RUN_ATTEMPT": "2", "GITHUB_JOB": "agent", "RUNNER_ENVIRONMENT": "self-hosted",
				"GITHUB_EVENT_PATH": file(t, `{"repository": {"visibility": "public"}}`),
			},
			Job{
				System: GitHub, ServerURL: "https://git.example.org", Repository: "o/r", RepositoryID: "7", OwnerID: "8", Public: true,
				Ref: "refs/tags/bot@1.0.0", Commit: "abc", WorkflowPath: ".github/workflows/x.yml", WorkflowRef: "refs/tags/bot@1.0.0",
				Event: "push", RunnerEnvironment: "self-hosted", RunID: "42", Attempt: "2", Name: "agent",
				RunURL: "https://git.example.org/o/r/actions/runs/42/attempts/2",
			},
		},
		"GitLab": {
			variables{
				"GITLAB_CI": "true", "CI_SERVER_URL": "https://gitlab.com", "CI_PROJECT_PATH": "g/sub/p", "CI_PROJECT_ID": "7",
				"CI_PROJECT_NAMESPACE_ID": "8", "CI_PROJECT_VISIBILITY": "internal", "CI_COMMIT_TAG": "bot@1", "CI_COMMIT_SHA": "abc",
				"CI_CONFIG_PATH": ".gitlab-ci.yml", "CI_CONFIG_REF_URI": "gitlab.com/g/sub/p//.gitlab-ci.yml@refs/tags/bot@1",
				"CI_PIPELINE_SOURCE": "push", "CI_PIPELINE_ID": "42", "CI_JOB_ID": "99", "CI_JOB_NAME": "agent",
				"CI_JOB_URL": "https://gitlab.com/g/sub/p/-/jobs/99", "CI_REPOSITORY_URL": "https://gitlab-ci-token:secret@gitlab.com/g/sub/p.git",
			},
			Job{
				System: GitLab, ServerURL: "https://gitlab.com", Repository: "g/sub/p", RepositoryID: "7", OwnerID: "8",
				Ref: "refs/tags/bot@1", Commit: "abc", WorkflowPath: ".gitlab-ci.yml", WorkflowRef: "refs/tags/bot@1", Event: "push",
				RunID: "42", Attempt: "99", Name: "agent", RunURL: "https://gitlab.com/g/sub/p/-/jobs/99",
			},
		},
		"a GitLab merge request": {
			variables{"GITLAB_CI": "true", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "fix", "CI_MERGE_REQUEST_REF_PATH": "refs/merge-requests/1/head"},
			Job{System: GitLab, Ref: "refs/heads/fix", WorkflowRef: "refs/heads/fix"},
		},
		"another system": {
			variables{RunIDVariable: "jenkins-bot-5\n", RunURLVariable: "https://ci.example.org/5"},
			Job{RunID: "jenkins-bot-5", RunURL: "https://ci.example.org/5"},
		},
		"no system": {variables{"GITHUB_RUN_ID": "42"}, Job{}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := CurrentJob(c.env.get); got != c.want {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
		})
	}
}

func TestARepositoryIsPrivateUnlessKnownToBePublic(t *testing.T) {
	for _, event := range []string{"", "{", "{}", `{"repository": {"visibility": "internal"}}`, `{"repository": {"private": false}}`} {
		if CurrentJob(variables{"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": file(t, event)}.get).Public {
			t.Errorf("%q is taken for public", event)
		}
	}
}
