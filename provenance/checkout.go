package provenance

import (
	"context"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
)

// Checkout is the Git work tree that an image is built from. The zero value means that there is none.
type Checkout struct {
	Repository string // the origin remote, with no login; "" if it is missing or local
	Ref        string
	Commit     string
	Modified   bool // tracked files differ from the commit
}

// ReadCheckout asks git about the work tree that holds dir.
func ReadCheckout(ctx context.Context, dir string) Checkout {
	git := func(args ...string) (string, bool) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", dir}, args...)...).Output()
		return strings.TrimSpace(string(out)), err == nil
	}
	commit, ok := git("rev-parse", "--verify", "HEAD")
	if !ok {
		return Checkout{}
	}
	remote, _ := git("config", "--get", "remote.origin.url")
	ref, _ := git("symbolic-ref", "--quiet", "HEAD")
	changes, ok := git("status", "--porcelain", "--untracked-files=no")
	return Checkout{Repository: publicAddress(remote), Ref: ref, Commit: commit, Modified: !ok || changes != ""}
}

var scpStyle = regexp.MustCompile(`^[^/:@]+@([^/:@]+):/?`)

// publicAddress drops the token that CI systems put in a remote's address.
func publicAddress(remote string) string {
	address, err := url.Parse(scpStyle.ReplaceAllString(remote, "ssh://$1/"))
	if err != nil || address.Host == "" {
		return ""
	}
	return address.Scheme + "://" + address.Host + strings.TrimSuffix(address.EscapedPath(), ".git")
}
