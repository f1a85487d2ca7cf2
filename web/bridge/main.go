// Command bridge builds the browser bridge, a static page that exports policies and previews imports with signoff's own
// code as WebAssembly. It serves the page on loopback, or with -out writes it to a folder. Run it from a clone:
//
//	go run ./web/bridge
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed static
var static embed.FS

func main() {
	out := flag.String("out", "", "write the site to this new `folder`, and do not serve it")
	port := flag.Int("port", 0, "the `port` to serve on (default: a free one)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *out != "" {
		err = build(ctx, *out)
	} else {
		err = serve(ctx, *port, os.Stdout)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bridge:", err)
		os.Exit(1)
	}
}

// build writes the site to dir, and overwrites no page that is there.
func build(ctx context.Context, dir string) error {
	pages, err := fs.Sub(static, "static")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, pages); err != nil {
		return err
	}
	compile := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(dir, "signoff.wasm"),
		"github.com/signoff-ci/signoff/web/bridge/wasm")
	compile.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling to WebAssembly: %w\n%s", err, output)
	}
	// The loader must be that of the toolchain which compiled the program.
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	loader, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "wasm_exec.js"), loader, 0o644)
}

// serve builds the site, prints its address and serves it until ctx ends.
func serve(ctx context.Context, port int, stdout io.Writer) error {
	dir, err := os.MkdirTemp("", "signoff-bridge-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := build(ctx, dir); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.FileServer(http.Dir(dir)), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Fprintf(stdout, "http://%s/\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
