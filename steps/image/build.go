package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/userfile"
	"github.com/signoff-ci/signoff/provenance"
)

// plan is what both ways of building need.
type plan struct {
	*config.Config
	tag       name.Tag
	platforms []v1.Platform
	created   time.Time // zero without SOURCE_DATE_EPOCH
}

// build builds and pushes what signoff.yaml describes, and notes its inputs in record.
func (r *run) build(ctx context.Context, record *provenance.Build) (pushed provenance.Pushed, err error) {
	p, err := r.plan()
	if err != nil {
		return pushed, err
	}
	if record.LockFiles, err = lockFiles(p.Config); err != nil {
		return pushed, err
	}
	record.Checkout = provenance.ReadCheckout(ctx, filepath.Dir(p.File))
	if commit, started := record.Checkout.Commit, r.env.Job.Commit; commit != "" && started != "" && commit != started {
		r.notes = append(r.notes, fmt.Sprintf("This run was started by commit %s, but %s is checked out. The provenance names both.", started, commit))
	}
	if record.Checkout.Modified {
		r.notes = append(r.notes, "The checkout has uncommitted changes, and the provenance says so.")
	}
	if p.Image.Containerfile != "" {
		pushed, record.Bases, err = r.buildWithEngine(ctx, p)
	} else {
		pushed, record.Bases, err = r.assemble(ctx, p)
	}
	return pushed, err
}

func (r *run) plan() (p plan, err error) {
	if p.Config, err = r.Project.Load(); err != nil {
		return p, err
	}
	if p.tag, err = r.destination(p.Config); err != nil {
		return p, err
	}
	// A key that does nothing must not seem to.
	idle, other := []string{"image.context", "image.build-args"}, "image.containerfile"
	if p.Image.Containerfile != "" {
		idle, other = []string{"image.user", "image.workdir"}, "image.base"
	} else if p.Image.Base == "" {
		return p, fault.WithHint(p.Errorf("image", "needs containerfile, or base (which may be scratch) and files"),
			"or give --image to sign an image built elsewhere")
	}
	for _, key := range idle {
		if p.Line(key) > 0 {
			return p, p.Errorf(key, "applies only with %s", other)
		}
	}
	for i, text := range p.Image.Platforms {
		platform, err := v1.ParsePlatform(strings.ToLower(strings.TrimSpace(text)))
		if err != nil || platform.OS == "" || platform.Architecture == "" || strings.ContainsAny(text, ",") || slices.ContainsFunc(p.platforms, platform.Equals) {
			return p, p.Errorf(fmt.Sprintf("image.platforms[%d]", i), "%q is repeated, or is not one platform like linux/amd64", text)
		}
		p.platforms = append(p.platforms, *platform)
	}
	if text := strings.TrimSpace(os.Getenv("SOURCE_DATE_EPOCH")); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 33)
		if err != nil {
			return p, fmt.Errorf("SOURCE_DATE_EPOCH is %q, and must be a count of seconds since 1970", text)
		}
		p.created = time.Unix(int64(seconds), 0)
	}
	return p, nil
}

func (r *run) destination(c *config.Config) (name.Tag, error) {
	text := cmp.Or(r.Name, c.Image.Name)
	if text == "" {
		return name.Tag{}, c.Require("image.name")
	}
	ref, err := provenance.ParseReference(text)
	tag, isTag := ref.(name.Tag)
	switch {
	case err != nil:
	case !isTag:
		err = errors.New("an image cannot be pushed to a digest; give that to --image to sign it")
	case tag.RegistryStr() == name.DefaultRegistry && !strings.Contains(strings.ToLower(text), "docker.io/"):
		err = fmt.Errorf("%q names no registry; if Docker Hub is meant, begin it with docker.io/", text)
	default:
		return tag, nil
	}
	if r.Name != "" {
		return tag, fmt.Errorf("--name: %w", err)
	}
	return tag, c.Errorf("image.name", "%w", err)
}

func (r *run) buildWithEngine(ctx context.Context, p plan) (provenance.Pushed, []provenance.Material, error) {
	recipe := provenance.Recipe{
		Engine: provenance.Engine(r.Engine), Containerfile: string(p.Image.Containerfile), Context: buildContext(p.Config),
		Args: p.Image.BuildArgs, Platforms: p.platforms, Created: p.created, Output: r.env.Relay,
		Omit: append(r.results(), r.Signing.Key),
	}
	_, err := os.Stat(recipe.Containerfile)
	if err != nil {
		return provenance.Pushed{}, nil, p.Errorf("image.containerfile", "%w", err)
	}
	if cmp.Or(r.Engine, anyEngine) == anyEngine {
		if recipe.Engine, err = provenance.FindEngine(ctx); err != nil {
			return provenance.Pushed{}, nil, err
		}
	}
	return r.registry.Build(ctx, p.tag, recipe)
}

// results lists the folders that must stay out of an image, since they hold raw logs. --dir alone would not do: it may
// be the very folder that is copied.
func (r *run) results() []string {
	folders := []string{r.Folder.Dir}
	for _, name := range []string{evidence.ImageDir, evidence.ApprovalDir, evidence.EvidenceDir, evidence.ReportDir, evidence.HistoryDir} {
		folders = append(folders, filepath.Join(r.Folder.Dir, name))
	}
	return folders
}

func buildContext(c *config.Config) string {
	return cmp.Or(string(c.Image.Context), filepath.Dir(c.File))
}

func (r *run) assemble(ctx context.Context, p plan) (provenance.Pushed, []provenance.Material, error) {
	assembly := provenance.Assembly{
		Platforms: p.platforms, User: p.Image.User, Workdir: p.Image.Workdir, Created: cmp.Or(p.created, time.Unix(0, 0)),
		Content: provenance.Content{Omit: r.results(), Secret: r.Signing.Key},
	}
	for i, file := range p.Image.Files {
		if !path.IsAbs(file.To) {
			return provenance.Pushed{}, nil, p.Errorf(fmt.Sprintf("image.files[%d].to", i), "must be an absolute path in the image")
		}
		assembly.Content.Copies = append(assembly.Content.Copies, provenance.Copy{From: string(file.From), To: file.To})
	}
	if !strings.EqualFold(p.Image.Base, "scratch") {
		var err error
		if assembly.Base, err = provenance.ParseReference(p.Image.Base); err != nil {
			return provenance.Pushed{}, nil, p.Errorf("image.base", "%w", err)
		}
	}
	return r.registry.Assemble(ctx, p.tag, assembly)
}

var lockFileNames = []string{
	"Cargo.lock", "Gemfile.lock", "Pipfile.lock", "bun.lock", "composer.lock", "deno.lock", "go.sum", "npm-shrinkwrap.json",
	"package-lock.json", "pdm.lock", "pnpm-lock.yaml", "poetry.lock", "pylock.toml", "requirements.txt", "uv.lock", "yarn.lock",
}

// lockFiles hashes the files that pin the agent's packages: those listed, or else those at the top of what is built.
func lockFiles(c *config.Config) ([]provenance.Material, error) {
	var paths []string
	for _, listed := range c.Image.LockFiles {
		paths = append(paths, string(listed))
	}
	if c.Line("image.lock-files") == 0 {
		paths = findLockFiles(c)
	}
	var materials []provenance.Material
	for _, file := range paths {
		d, err := userfile.Digest(file)
		if err != nil {
			return nil, c.Errorf("image.lock-files", "%w", err)
		}
		// The path on the runner is of no use to a reader.
		relative, err := filepath.Rel(filepath.Dir(c.File), file)
		if err != nil {
			relative = filepath.Base(file)
		}
		materials = append(materials, provenance.Material{Name: filepath.ToSlash(relative), Digest: d})
	}
	return materials, nil
}

func findLockFiles(c *config.Config) []string {
	var sources, found []string
	if c.Image.Containerfile != "" {
		sources = append(sources, buildContext(c))
	}
	for _, file := range c.Image.Files {
		sources = append(sources, string(file.From))
	}
	for _, source := range sources {
		for _, name := range lockFileNames {
			file := filepath.Join(source, name)
			if filepath.Base(source) == name {
				file = source
			}
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !slices.Contains(found, file) {
				found = append(found, file)
			}
		}
	}
	return found
}
