package ledger_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ledger"
	"github.com/signoff-ci/signoff/internal/ledger/record"
	"github.com/signoff-ci/signoff/internal/testenv"
)

// childLedger, when set, turns the test binary into an importer that prints how many it has added after each batch.
const childLedger = "SIGNOFF_TEST_CHILD_LEDGER"

var childRun = ledger.Run{Agent: "bot", Evidence: "e-1"}

func childMain(location, log string) int {
	ctx := context.Background()
	input := fileAt(log)
	input.Run = &childRun
	work := importOf(input)
	work.Progress = func(c record.Counts) { fmt.Println(c.Added) }
	l, err := ledger.Create(ctx, location)
	if err == nil {
		_, err = work.Into(ctx, l)
		err = errors.Join(err, l.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return int(fault.KindOf(err))
}

func (p place) importer(log string) *exec.Cmd {
	self, err := os.Executable()
	must(p, err)
	cmd := exec.CommandContext(p.Context(), self, log)
	cmd.Env, cmd.Stderr = append(os.Environ(), childLedger+"="+p.location), os.Stderr
	return cmd
}

// twinned is a log of n events in which every tenth has an identical twin.
func twinned(from, n int) []byte {
	var b bytes.Buffer
	for ms := from; ms < from+n; ms++ {
		b.WriteString(events(ms, ms+1))
		if ms%10 == 0 {
			b.WriteString(events(ms, ms+1))
		}
	}
	return b.Bytes()
}

func save(t testing.TB, log []byte) string {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	must(t, os.WriteFile(path, log, 0o644))
	return path
}

func (p place) holdsAllLinked(log []byte) {
	p.Helper()
	p.holdsExactly(log)
	if linked, all := len(p.list(ledger.Filter{Agent: childRun.Agent})), bytes.Count(log, []byte("\n")); linked != all {
		p.Errorf("%d of %d records are linked", linked, all)
	}
}

func TestKilledImports(t *testing.T) {
	log := twinned(0, 22_000)
	path, all := save(t, log), int64(bytes.Count(log, []byte("\n")))
	onBothStores(t, func(t *testing.T, p place) {
		random := rand.New(rand.NewPCG(6, 9))
		var partial int
		for round := range 9 {
			cmd := p.importer(path)
			progress, err := cmd.StdoutPipe()
			must(t, err)
			must(t, cmd.Start())
			// The first rounds die while making the ledger, the others some way past a batch that added records.
			pause := 30 * time.Millisecond
			if round >= 5 {
				for lines := bufio.NewScanner(progress); lines.Scan() && lines.Text() == "0"; {
					continue
				}
				pause *= 4
			}
			time.Sleep(time.Duration(random.Int64N(int64(pause))))
			must(t, cmd.Process.Kill())
			if _ = cmd.Wait(); round >= 5 && p.verify().Records < all {
				partial++
			}
		}
		if partial == 0 {
			t.Error("no import was killed part of the way through")
		}
		must(t, p.importer(path).Run())
		p.holdsAllLinked(log)
	})
}

func TestEightImportersAtOnce(t *testing.T) {
	var logs []string
	for i := range 8 { // pairs with the same log, each overlapping the next
		logs = append(logs, save(t, twinned(i/2*2000, 4500)))
	}
	whole := twinned(0, 3*2000+4500)
	onBothStores(t, func(t *testing.T, p place) {
		var importers []*exec.Cmd
		for _, log := range logs {
			cmd := p.importer(log)
			cmd.Stdout = new(strings.Builder)
			must(t, cmd.Start())
			importers = append(importers, cmd)
		}
		claimed := 0
		for _, cmd := range importers {
			must(t, cmd.Wait())
			lines := strings.Fields(fmt.Sprint(cmd.Stdout))
			var added int
			_, err := fmt.Sscan(lines[len(lines)-1], &added)
			must(t, err)
			claimed += added
		}
		if all := bytes.Count(whole, []byte("\n")); claimed != all {
			t.Errorf("the importers say they added %d of %d", claimed, all)
		}
		p.holdsAllLinked(whole)
	})
}

// smallDisk mounts a file system with room for some batches, and returns it with a way to make it larger.
func smallDisk(t *testing.T, parent string) (dir string, grow func()) {
	dir = filepath.Join(parent, "disk")
	testenv.SmallDisk(t, dir, "7m")
	return dir, func() { must(t, exec.Command("mount", "-o", "remount,size=200m", dir).Run()) }
}

func TestFullDisk(t *testing.T) {
	log := twinned(0, 15_000)
	test := func(t *testing.T, p place, grow func()) {
		_, err := p.tryImport(importOf(of(childRun, string(log))))
		if fault.KindOf(err) != fault.Unavailable || !slices.ContainsFunc([]string{"disk is full", "No space left"},
			func(words string) bool { return strings.Contains(err.Error(), words) }) {
			t.Fatalf("exit %d: %v", fault.KindOf(err), err)
		}
		grow()
		kept := int(p.verify().Records)
		p.imports(bytes.Count(log, []byte("\n"))-kept, kept, of(childRun, string(log)))
		p.holdsAllLinked(log)
	}
	t.Run("sqlite", func(t *testing.T) {
		dir, grow := smallDisk(t, t.TempDir())
		test(t, place{t, filepath.Join(dir, "ledger.db")}, grow)
	})
	t.Run("postgres", func(t *testing.T) {
		admin, space := server.admin(t), server.newName()
		dir, grow := smallDisk(t, server.dir)
		server.own(t, dir)
		admin.exec(fmt.Sprintf("CREATE TABLESPACE %s LOCATION '%s'", space, dir))
		t.Cleanup(func() { admin.exec("DROP TABLESPACE " + space) })
		test(t, place{t, server.newSchema(t) + "&default_tablespace=" + space}, grow)
	})
}

func TestAnInterruptedImportCanRunAgain(t *testing.T) {
	log := twinned(0, 5000)
	onBothStores(t, func(t *testing.T, p place) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		l, err := ledger.Create(ctx, p.location)
		must(t, err)
		defer l.Close()
		work := importOf(logOf(log))
		work.Progress = func(record.Counts) { interrupt() }
		if _, err := work.Into(ctx, l); fault.KindOf(err) != fault.Unavailable {
			t.Fatalf("exit %d: %v", fault.KindOf(err), err)
		}
		p.imports(5500-4096, 4096, logOf(log))
	})
}

func TestALostServerIsUnavailable(t *testing.T) {
	p := place{t, server.newSchema(t)}
	l, err := ledger.Create(t.Context(), p.location)
	must(t, err)
	defer l.Close()
	work := importOf(logOf(twinned(0, 5000)))
	work.Progress = func(record.Counts) { must(t, server.run("pg_ctl", "stop", "--wait", "-D", "data", "-m", "immediate")) }
	_, err = work.Into(t.Context(), l)
	must(t, server.run("pg_ctl", "restart", "--wait", "-D", "data", "-l", "log"))
	if fault.KindOf(err) != fault.Unavailable {
		t.Fatalf("exit %d: %v", fault.KindOf(err), err)
	}
	p.imports(5500-4096, 4096, logOf(twinned(0, 5000)))
	p.holdsExactly(twinned(0, 5000))
}
