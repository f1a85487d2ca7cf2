package openshelltest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	sandboxName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	errNotFound = errors.New(`status: NotFound, message: "sandbox not found"`)
)

// sandbox finds the one that the first operand names. The real command would fall back to the last one used.
func (v *invocation) sandbox(operands []string) (*Sandbox, error) {
	if len(operands) == 0 || v.Sandboxes[operands[0]] == nil {
		return nil, errNotFound
	}
	return v.Sandboxes[operands[0]], nil
}

func (v *invocation) sandboxCreate() error {
	name, image, policyFile := v.String("name", "", ""), v.String("from", "", ""), v.String("policy", "", "")
	providers, env := v.StringArray("provider", nil, ""), v.StringArray("env", nil, "")
	uploads, labels := v.StringArray("upload", nil, ""), v.StringArray("label", nil, "")
	format := v.StringP("output", "o", "", "")
	detach, noKeep := v.Bool("detach", false, ""), v.Bool("no-keep", false, "")
	v.Bool("no-tty", false, "")
	v.Bool("no-auto-providers", false, "")
	_, command, err := v.parse(0, 0)
	switch {
	case err != nil:
		return err
	case len(command) > 0 && (len(*uploads) > 0 || *format != ""), *noKeep && (*detach || *format != ""):
		return usagef("these arguments cannot be used together")
	case len(*name) > 19 || !sandboxName.MatchString(*name):
		return errors.New("name must be a DNS label of at most 19 characters")
	}
	for _, label := range *labels {
		if _, value, _ := strings.Cut(label, "="); len(value) > 63 {
			return errors.New("label value exceeds 63 characters")
		}
	}
	for _, entry := range *env {
		if strings.HasPrefix(entry, "OPENSHELL_") || strings.ContainsAny(entry, "\r\n") {
			return errors.New("environment entry is reserved or contains a newline")
		}
	}
	for _, provider := range *providers {
		if _, ok := v.Providers[provider]; !ok {
			return fmt.Errorf("provider '%s' not found", provider)
		}
	}
	if v.Sandboxes[*name] != nil {
		return errors.New("sandbox already exists")
	}
	if v.PrivateImages && !slices.Contains(v.Images, *image) {
		return fmt.Errorf("pull Docker image '%s' failed: unauthorized", *image)
	}
	policy, err := os.ReadFile(*policyFile)
	if err != nil {
		return err
	}
	s := &Sandbox{
		Name: *name, ID: strings.ToLower(rand.Text()), Image: *image, Env: *env, Providers: *providers,
		Files: map[string]string{"/sandbox/": ""},
	}
	if s.Revisions, err = v.revisionsOf(string(policy), *providers); err != nil {
		return err
	}
	v.Sandboxes, v.hang = with(v.Sandboxes, s.Name, s), v.hang || !*detach
	v.logLoad(s)
	v.logSession(s)
	return v.sayf("Created sandbox: %s", s.Name)
}

func (v *invocation) sandboxGet() error {
	policyOnly, format := v.Bool("policy-only", false, ""), v.StringP("output", "o", "", "")
	operands, _, err := v.parse(1, 1)
	if err != nil || *policyOnly == (*format == "json") {
		return cmp.Or(err, usagef("give one of --policy-only and -o json"))
	}
	s, err := v.sandbox(operands)
	if err != nil {
		return err
	}
	policy, revision, source := v.inForce(s)
	phase := "Ready"
	if s.Deleting {
		if phase, s.Reads = "Deleting", s.Reads+1; s.Reads >= v.SlowDelete {
			delete(v.Sandboxes, s.Name)
		}
	}
	if *policyOnly {
		v.stdout.WriteString(policy)
		return nil
	}
	return v.print(object{"id": s.ID, "name": s.Name, "phase": phase, "current_policy_version": revision, "revision": revision, "policy_source": source})
}

func (v *invocation) sandboxDelete() error {
	operands, _, err := v.parse(1, 1)
	if err != nil {
		return err
	}
	s := v.Sandboxes[operands[0]]
	if s == nil {
		return v.sayf("! Sandbox %s not found", operands[0])
	}
	v.Deleted = append(v.Deleted, s)
	if s.Deleting, s.Reads = true, 0; v.SlowDelete > 0 {
		return v.sayf("✓ Sandbox %s deletion accepted; cleanup is pending", s.Name)
	}
	delete(v.Sandboxes, s.Name)
	return v.sayf("✓ Deleted sandbox %s", s.Name)
}

// sandboxUpload behaves as it does inside a Git work tree that ignores every folder.
func (v *invocation) sandboxUpload() error {
	plain := v.Bool("no-git-ignore", false, "")
	operands, _, err := v.parse(3, 3)
	if err != nil {
		return err
	}
	s, err := v.sandbox(operands)
	if err != nil {
		return err
	}
	source, target := operands[1], operands[2]
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if v.logSession(s); v.DropsUploads || info.IsDir() && !*plain {
		return nil
	}
	if info.IsDir() || !*plain || strings.HasSuffix(target, "/") || path.Dir(target) == "/" {
		target = path.Join(target, filepath.Base(source))
	}
	return filepath.WalkDir(source, func(local string, entry fs.DirEntry, err error) error {
		inside := target + filepath.ToSlash(strings.TrimPrefix(local, source))
		if err != nil || entry.IsDir() {
			s.Files[inside+"/"] = ""
			return err
		}
		if link, err := os.Readlink(local); err == nil {
			s.Files[inside] = "-> " + link
			return nil
		}
		data, err := os.ReadFile(local)
		s.Files[inside] = string(data)
		return err
	})
}

func (v *invocation) sandboxDownload() error {
	operands, _, err := v.parse(3, 3)
	if err != nil {
		return err
	}
	s, err := v.sandbox(operands)
	if err != nil {
		return err
	}
	source, target := s.resolve(operands[1]), operands[2]
	for range 3 { // it resolves the path, asks what it is, and fetches it
		v.logSession(s)
	}
	if !strings.HasPrefix(source+"/", "/sandbox/") || !s.has("-e", source) {
		return fmt.Errorf("sandbox source path '%s' is missing or outside the workspace", source)
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() && s.has("-f", source) {
		target = filepath.Join(target, path.Base(source))
	}
	for name, content := range s.Files {
		if (name == source || strings.HasPrefix(name, source+"/")) && !strings.HasSuffix(name, "/") {
			local := target + strings.TrimPrefix(name, source)
			if err := os.MkdirAll(filepath.Dir(local), 0o755); err != nil {
				return err
			}
			if link, ok := strings.CutPrefix(content, "-> "); ok {
				err = errors.Join(err, os.Symlink(link, local))
			} else {
				err = errors.Join(err, os.WriteFile(local, []byte(content), 0o644))
			}
		}
	}
	return err
}

func (s *Sandbox) resolve(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/sandbox", name)
}

// has plays test -e, -f and -d.
func (s *Sandbox) has(kind, name string) bool {
	if _, ok := s.Files[name]; ok {
		return kind != "-d"
	}
	for file := range s.Files {
		if strings.HasPrefix(file, name+"/") {
			return kind != "-f"
		}
	}
	return false
}
