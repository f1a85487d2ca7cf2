// Package browsertest drives pages in headless Chromium for tests. The browser can reach loopback and nothing else.
package browsertest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/signoff-ci/signoff/internal/testenv"
)

// Scheme is a colour scheme that a user can prefer.
type Scheme string

// The two schemes.
const (
	Light Scheme = "light"
	Dark  Scheme = "dark"
)

// Window widths in CSS pixels.
const (
	Phone   = 375
	Desktop = 1200
)

// Page is one tab in a browser of its own, which ends with the test. Its methods end the test when they fail.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	requests []string
	problems []string
}

// Open starts a browser and loads a file or an http URL, at [Desktop] width in the [Light] scheme.
func Open(t testing.TB, target string) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it starts no other way
	)
	ctx, stopClock := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stopClock)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	p := &Page{t: t, ctx: ctx}
	p.must(chromedp.Listen(ctx, p.record))
	p.Emulate(Desktop, Light)
	if !strings.HasPrefix(target, "http://") {
		path, err := filepath.Abs(target)
		p.must(err)
		target = (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	}
	p.must(chromedp.Do(ctx, chromedp.Navigate(target)))
	return p
}

func (p *Page) record(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			p.requests = append(p.requests, e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		p.problems = append(p.problems, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			p.problems = append(p.problems, e.Entry.Text)
		}
	}
}

func (p *Page) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("browser: %v; the page reported %q", err, p.Problems())
	}
}

// Requests returns every address that the page has asked for, its own first, apart from data: URLs.
func (p *Page) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Problems returns uncaught exceptions and the browser's own errors, such as Content-Security-Policy violations.
func (p *Page) Problems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.problems)
}

// Eval returns the value of a JavaScript expression, or of the promise it gives.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

// Wait returns once a JavaScript expression is true.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	for !Eval[bool](p, "Boolean("+expression+")") { // chromedp.Poll needs eval, which a strict page forbids
		time.Sleep(20 * time.Millisecond)
	}
}

// Emulate sets the window's width and the preferred colour scheme.
func (p *Page) Emulate(width int, scheme Scheme) {
	p.t.Helper()
	p.must(chromedp.Do(p.ctx, chromedp.EmulateViewport(int64(width), 800)))
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: string(scheme)}},
	})
	p.must(err)
}

// ScrollsSideways reports whether the page is wider than its window.
func (p *Page) ScrollsSideways() bool {
	p.t.Helper()
	return Eval[bool](p, "document.documentElement.scrollWidth > document.documentElement.clientWidth")
}

// Screenshot saves the whole page as name.png among the test's artifacts, which go test -artifacts keeps, and returns
// the picture.
func (p *Page) Screenshot(name string) []byte {
	p.t.Helper()
	const png = 100 // any lower quality selects JPEG
	picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(png))
	p.must(err)
	p.must(os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), picture, 0o644))
	return picture
}
