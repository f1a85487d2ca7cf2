package ledger_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
	"github.com/signoff-ci/signoff/internal/testenv"
)

// These benchmarks time the built program. Run them with -benchtime 1x; BenchmarkScale needs 7 GB of disk.

func buildSignoff(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "signoff")
	timed(b, exec.Command("go", "build", "-o", path, filepath.Join(testenv.Root(), "cmd", "action")))
	return path
}

func sampleLog(b *testing.B, version string, events int) string {
	f, err := os.Create(filepath.Join(b.TempDir(), "log.jsonl"))
	must(b, err)
	w := bufio.NewWriter(f)
	must(b, errors.Join(ocsftest.Write(w, ocsftest.Options{Seed: 6, Events: events, Version: version}), w.Flush(), f.Sync(), f.Close()))
	return f.Name()
}

// timed runs cmd, and returns its seconds and its peak memory in MiB as Linux counts it.
func timed(b *testing.B, cmd *exec.Cmd) (seconds, mebibytes float64) {
	b.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkImport sets an import beside the sqlite3 shell, which loads the same rows into the same table and indexes.
// The shell is handed the rows finished: it parses no JSON, hashes nothing and commits once.
func BenchmarkImport(b *testing.B) {
	shell, signoff := testenv.Program(b, "sqlite3"), buildSignoff(b)
	for _, version := range []string{"0.0.110", "0.1.5"} {
		b.Run(version, func(b *testing.B) {
			log := sampleLog(b, version, 200_000)
			var ours, theirs float64
			for b.Loop() {
				dir := b.TempDir()
				db, rows := filepath.Join(dir, "ledger.db"), filepath.Join(dir, "rows")
				seconds, _ := timed(b, exec.Command(signoff, "ledger", "import", log, "--ledger", db))
				ours += seconds
				timed(b, exec.Command(shell, db, ".mode ascii", ".once "+rows, "SELECT * FROM signoff_records"))
				syscall.Sync()
				seconds, _ = timed(b, exec.Command(shell, filepath.Join(dir, "shell.db"), ".read schema.sql", ".mode ascii",
					".import "+rows+" signoff_records"))
				theirs += seconds
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours/float64(b.N), "signoff-s")
			b.ReportMetric(theirs/float64(b.N), "shell-s")
			b.ReportMetric(ours/theirs, "times-the-shell")
		})
	}
}

// BenchmarkScale shows time and memory as a log grows tenfold. The events are 0.0.x's, each of which must be tallied.
func BenchmarkScale(b *testing.B) {
	signoff := buildSignoff(b)
	for _, events := range []int{200_000, 2_000_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			log := sampleLog(b, "0.0.110", events)
			for b.Loop() {
				db := filepath.Join(b.TempDir(), "ledger.db")
				for _, step := range [][2]string{
					{"import", "import " + log},
					{"again", "import " + log},
					{"verify", "verify"},
					{"list-all", "list --format csv"},
					{"list-denied", "list --outcome denied"},
					{"list-anomalies", "list --kind anomaly --json"},
					{"list-host", "list --destination api.github.com:443 --outcome denied --format csv"},
					{"list-window", "list --sandbox " + ocsftest.SandboxName + " --since 2026-09-21T14:15:00 --until 2026-09-21T14:15:10"},
				} {
					cmd := exec.Command(signoff, append(strings.Fields("ledger "+step[1]), "--ledger", db)...)
					var lines lineCounter
					cmd.Stdout = &lines
					seconds, mebibytes := timed(b, cmd)
					b.ReportMetric(seconds, step[0]+"-s")
					b.ReportMetric(mebibytes, step[0]+"-MiB")
					if strings.HasPrefix(step[0], "list") {
						b.ReportMetric(float64(lines), step[0]+"-lines")
					}
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
