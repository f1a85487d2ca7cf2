package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// No GitLab, Jenkins or Tekton runs here: these tests run the examples' scripts with the variables that each would set.

type gitlabJob struct {
	Extends   string
	Variables map[string]string
	Script    []string
	Artifacts struct{ Reports map[string]string }
}

// gitlab runs a job of the example or the template, and returns its dotenv report.
func (r *repository) gitlab(name string, env ...string) (ran, []string) {
	r.t.Helper()
	jobs := map[string]yaml.Node{}
	for _, file := range []string{"signoff.gitlab-ci.yml", ".gitlab-ci.yml"} {
		must(r.t, yaml.Unmarshal([]byte(shipped(r.t, "examples/ci/gitlab/"+file)), &jobs))
	}
	var job gitlabJob
	var extend func(name string)
	extend = func(name string) {
		node, own := jobs[name], gitlabJob{}
		if must(r.t, node.Decode(&own)); own.Extends != "" {
			extend(own.Extends)
		}
		must(r.t, node.Decode(&job))
	}
	extend(name)
	variables := []string{"GITLAB_CI=true", "CI_SERVER_URL=https://gitlab.example.org", "CI_PROJECT_PATH=acme/bot", "CI_PIPELINE_ID=5"}
	for variable, value := range job.Variables {
		variables = append(variables, variable+"="+value)
	}
	result := r.run(append(variables, env...), "sh", "-ec", strings.Join(job.Script, "\n"))
	if len(job.Artifacts.Reports) == 0 {
		return result, nil
	}
	if !exists(r.dir, job.Artifacts.Reports["junit"]) {
		r.t.Errorf("%s left no JUnit report:\n%s", name, result.log)
	}
	report := contents(r.t, filepath.Join(r.dir, job.Artifacts.Reports["dotenv"]))
	if !regexp.MustCompile(`^(\w+=.+\n){1,20}$`).MatchString(report) || len(report) > 5000 {
		r.t.Errorf("GitLab would refuse this dotenv report:\n%s", report)
	}
	return result, strings.Split(strings.TrimSpace(report), "\n")
}

func TestGitLabTemplate(t *testing.T) {
	r, _ := newChain(t)
	key := "SIGNOFF_KEY=" + r.key("approver")
	policy, _ := r.gitlab("policy", key)
	policy.exits(0)
	agent, outputs := r.gitlab("agent", key, "SIGNOFF_LEDGER=ledger.db")
	r.keptKeysSecret(agent.exits(0).log)
	deploy, _ := r.gitlab("deploy", outputs...)
	deploy.exits(0).says("deploying " + r.pushed())

	// The outputs and the key of the pipeline are no options of a later job.
	inherited := slices.Concat(outputs, []string{key, "SIGNOFF_PUBLIC_KEY=approver.pub"})
	verify, _ := r.gitlab(".signoff-verify", inherited...)
	verify.exits(0)
	verify, outputs = r.gitlab(".signoff-verify", append(inherited, "CI_PIPELINE_ID=6")...)
	verify.exits(1).says("run.fresh").never("::error")
	deploy, _ = r.gitlab("deploy", outputs...)
	deploy.exits(1).never("deploying")
}

func TestJenkinsAndTektonExamples(t *testing.T) {
	r, _ := newChain(t)
	var script []string
	for _, step := range regexp.MustCompile(`sh '(.*)'`).FindAllStringSubmatch(shipped(t, "examples/ci/jenkins/Jenkinsfile"), -1) {
		script = append(script, step[1])
	}
	r.run([]string{"SIGNOFF_RUN_ID=run-1", "SIGNOFF_KEY=" + filepath.Join(r.keys, "approver.key")}, "sh", "-ec", strings.Join(script, "\n")).
		exits(0).says("deploying " + r.pushed())

	var task struct {
		Spec struct {
			Steps []struct {
				Env    []struct{ Name, Value string }
				Script string
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(shipped(t, "examples/ci/tekton/signoff-verify.yaml")), &task))
	tekton := func(runID string) ran {
		fill := strings.NewReplacer("$(params.run-id)", runID, "$(results.image.path)", "result-"+runID,
			"$(params.public-key)", contents(t, filepath.Join(r.dir, "approver.pub")))
		var env []string
		for _, variable := range task.Spec.Steps[0].Env {
			env = append(env, variable.Name+"="+fill.Replace(variable.Value))
		}
		return r.run(env, "sh", "-c", task.Spec.Steps[0].Script)
	}
	tekton("run-1").exits(0)
	tekton("run-2").exits(1).says("run.fresh")
	tekton("").exits(2).says("SIGNOFF_RUN_ID is empty")
	if got := contents(t, filepath.Join(r.dir, "result-run-1")); got != r.pushed() || exists(r.dir, "result-run-2") {
		t.Errorf("the result is %q, or a refused run has one", got)
	}
}
