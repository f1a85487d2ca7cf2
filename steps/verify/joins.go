package verify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/check"
)

// join runs a comparison that needs both the manifest and the record.
func (a *audit) join(basis check.Basis, compare func() check.Result) check.Result {
	if err := cmp.Or(a.manifest.err, a.record.err); err != nil {
		return unchecked(err)
	}
	result := compare()
	result.Basis = basis
	return result
}

func (a *audit) joinIdentity() check.Result {
	return a.join(a.collectorBasis(), func() check.Result {
		m := a.manifest.value
		if found := a.compare("agent", m.AgentID, a.record.value.Subject); found != nil {
			return differing("the record is of another agent than the approved one", found...).
				WithHint("use one agent.id for approving and for running")
		}
		if a.bare == nil {
			if found := a.compare("manifest", m.ID, a.evidence.value.ManifestID); found != nil {
				return differing("the run was under another approval than this one", found...).
					WithHint("verify a run with the approval that it was started under; earlier ones are in history/")
			}
		}
		switch a.agent {
		case "":
			return passf("%s; no particular agent was expected", m.AgentID)
		case m.AgentID:
			return passf("%s, as expected", m.AgentID)
		}
		return differing("the approval is for another agent than the expected one",
			check.Difference{What: "expected agent", Approved: a.agent, Observed: m.AgentID},
		).WithHint("use this agent's own folder, or name the other with --expect-agent")
	})
}

func (a *audit) joinImage() check.Result {
	logged, unrelated := a.loggedImages()
	basis := check.Declared
	if a.bare == nil && a.evidence.err == nil && a.evidence.value.ImageObserved || len(logged) > 0 && len(unrelated) == 0 {
		basis = check.Observed
	}
	return a.join(basis, func() check.Result {
		approved := digest.Digest(a.manifest.value.Bound()[agentmanifest.ArtifactImage])
		if approved == "" {
			return failf("the manifest approves no image").WithHint("have it issued again with supply_chain.container_image_digest")
		}
		// An index, its platform images and their configs are one image under several digests.
		canonical := func(d digest.Digest) string {
			if a.image != nil && a.image.Digest == approved && a.image.Includes(d) {
				d = approved
			}
			return d.String()
		}
		ran := a.record.value.BuildProvenance.Digest
		found := a.compare("image", approved.String(), canonical(ran))
		also := func(what string, d digest.Digest) {
			if d != ran && canonical(d) != approved.String() {
				found = append(found, check.Difference{What: what, Approved: approved.String(), Observed: d.String()})
			}
		}
		if a.bare == nil {
			also("image in the collector's statement", a.evidence.value.ImageDigest)
		}
		for _, d := range logged {
			also("image in the log", d)
		}
		if found != nil {
			return differing("another image ran than the approved one", found...).WithHint("start the sandbox from the approved digest, not from a tag")
		}
		if expected := a.expectedImage; expected.Digest != "" && (canonical(expected.Digest) != approved.String() || !a.isExpectedRepository()) {
			return differing("the expected image is not the approved one",
				check.Difference{What: "image to deploy", Approved: a.approvedImage(), Observed: expected.String()},
			).WithHint("deploy the image that verify prints, or approve and run the other")
		}
		if len(unrelated) > 0 {
			return warnf("%s, but the log gives the image's id as %s, and another tool's manifest does not say whether that is its config", ran, unrelated[0])
		}
		return passf("%s", ran)
	})
}

// loggedImages returns the digests in the log that must be the approved image's, and those that cannot be judged: only
// an approval/ folder relates an image's id to its digest.
func (a *audit) loggedImages() (logged, unrelated []digest.Digest) {
	if a.log.err != nil {
		return nil, nil
	}
	logged = slices.Clone(a.log.value.imagePins)
	for _, id := range a.log.value.imageIDs {
		switch {
		case slices.Contains(logged, id):
		case a.bare != nil && id != a.record.value.BuildProvenance.Digest:
			unrelated = append(unrelated, id)
		default:
			logged = append(logged, id)
		}
	}
	return logged, unrelated
}

func (a *audit) isExpectedRepository() bool {
	return a.expectedImage.Repository == "" || a.bare != nil || a.expectedImage.Repository == a.approval.value.Image.Repository
}

// approvedImage returns the image as a deploy should name it. Another tool's manifest has only the digest.
func (a *audit) approvedImage() string {
	if a.bare != nil {
		return a.manifest.value.Bound()[agentmanifest.ArtifactImage]
	}
	return a.approval.value.Image.Reference()
}

func (a *audit) joinInputs() check.Result {
	return a.join(a.collectorBasis(), func() check.Result {
		found := a.compareModel()
		if a.bare == nil {
			// The statements repeat the model, and one row for it is enough.
			others := slices.DeleteFunc(a.approval.value.Inputs.Differences(a.evidence.value.Inputs), func(d check.Difference) bool {
				return found != nil && d.What == found[0].What
			})
			a.compared, found = append(a.compared, others...), append(found, others...)
		}
		if found != nil {
			var names []string
			for _, d := range found {
				names = append(names, d.What)
			}
			return differing("changed since the approval: "+strings.Join(names, ", "), found...).WithHint(approveAgain)
		}
		if a.bare != nil {
			return warnf("the model is the approved one, but a TRACE record says nothing of %s", a.unobservedBindings())
		}
		return passf("model, prompt, tools, job config, providers, environment and uploads are as approved")
	})
}

// compareModel compares what both sides state. The version is optional in a record, and a skeleton of a manifest may
// have nothing else.
func (a *audit) compareModel() []check.Difference {
	approved, observed := a.manifest.value.Artifacts.Model, a.record.value.Model
	if approved == nil {
		return []check.Difference{{What: "model", Approved: "none", Observed: observed.ID}}
	}
	provider, id, version := cmp.Or(approved.Provider, observed.Provider), cmp.Or(approved.ID, observed.ID), observed.Version
	switch {
	case version == "" && approved.ID == "":
		version = observed.ID
	case version == "":
		version = approved.Version
	}
	return a.compare("model",
		agentmanifest.ModelName(provider, id, approved.Version), agentmanifest.ModelName(observed.Provider, observed.ID, version))
}

func (a *audit) unobservedBindings() string {
	bound := a.manifest.value.Bound()
	delete(bound, agentmanifest.ArtifactPolicy)
	delete(bound, agentmanifest.ArtifactImage)
	if a.manifest.value.Artifacts.Model.Hash == "" {
		delete(bound, agentmanifest.ArtifactModel)
	}
	var names []string
	for _, artifact := range slices.Sorted(maps.Keys(bound)) {
		names = append(names, string(artifact))
	}
	return strings.Join(names, ", ")
}
