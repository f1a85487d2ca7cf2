package ledger_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/signoff-ci/signoff/internal/testenv"
)

// password is the server's. No error may show it.
const password = "canary-7f3a91"

// postgresServer is a real server on loopback, started by the first test that needs it.
type postgresServer struct {
	bin, dir string
	owner    *syscall.Credential // nil unless the tests run as root, which the server refuses to be
	port     int
	names    int
}

var server postgresServer

func (s *postgresServer) start(t testing.TB) {
	t.Helper()
	if s.port != 0 {
		return
	}
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); len(installed) > 0 { // Debian keeps it off PATH
		s.bin = installed[len(installed)-1]
	} else {
		s.bin = filepath.Dir(testenv.Program(t, "pg_ctl"))
	}
	if os.Geteuid() == 0 {
		s.owner = account(t, "postgres")
	}
	var err error
	s.dir, err = os.MkdirTemp("", "signoff-postgres-")
	must(t, err)
	s.own(t, s.dir)
	must(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(password), 0o644))
	must(t, s.run("initdb", "-D", "data", "-U", "signoff", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"))

	port := freePort(t)
	options := fmt.Sprintf("-c listen_addresses=127.0.0.1 -c port=%d -c unix_socket_directories= -c fsync=off", port)
	must(t, s.run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", options))
	s.port = port
}

func (s *postgresServer) stop() {
	if s.dir != "" {
		_ = s.run("pg_ctl", "stop", "--wait", "-D", "data", "-m", "immediate") // it may not have started
		_ = os.RemoveAll(s.dir)
	}
}

func (s *postgresServer) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *postgresServer) own(t testing.TB, path string) {
	if s.owner != nil {
		must(t, os.Chown(path, int(s.owner.Uid), int(s.owner.Gid)))
	}
}

func (s *postgresServer) url(user, password string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/postgres?sslmode=disable", user, password, s.port)
}

func (s *postgresServer) admin(t testing.TB) place {
	s.start(t)
	return place{t, s.url("signoff", password)}
}

func (s *postgresServer) newName() string {
	s.names++
	return "test" + strconv.Itoa(s.names)
}

// newSchema returns the URL of an empty schema.
func (s *postgresServer) newSchema(t testing.TB) string {
	admin, name := s.admin(t), s.newName()
	admin.exec("CREATE SCHEMA " + name)
	t.Cleanup(func() { admin.exec("DROP SCHEMA " + name + " CASCADE") })
	return admin.location + "&search_path=" + name
}

func account(t testing.TB, name string) *syscall.Credential {
	u, err := user.Lookup(name)
	if err != nil {
		testenv.Missing(t, "needs the user %s: %v", name, err)
	}
	uid, _ := strconv.ParseUint(u.Uid, 10, 32)
	gid, _ := strconv.ParseUint(u.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
