package ledger

import (
	"database/sql"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
	"github.com/signoff-ci/signoff/steps"
)

func TestVerify(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("log.jsonl", ocsftest.Log(ocsftest.Options{Events: 9}), 0o644); err != nil {
		t.Fatal(err)
	}
	env := steps.Env{Now: time.Now, Progressf: t.Logf}
	imported, err := Import(t.Context(), env, ImportOptions{Files: []string{"log.jsonl"}, Ledger: "ledger.db"})
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", "ledger.db")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	const cut = "DELETE FROM signoff_records WHERE seq = 9"
	for _, step := range []struct {
		change, head    string
		chain, headIsIn check.Status
	}{
		{"", imported.Head, check.Pass, check.Pass},
		{"", strings.ToUpper(strings.TrimPrefix(imported.Head, "sha256:")) + "\r\n", check.Pass, check.Pass},
		{cut, "", check.Pass, check.Skipped},
		{cut, imported.Head, check.Pass, check.Fail},
		{"UPDATE signoff_records SET rule = 'x' WHERE seq = 2", imported.Head, check.Fail, check.Skipped},
	} {
		if _, err := db.Exec(step.change); err != nil {
			t.Fatal(err)
		}
		got, err := Verify(t.Context(), env, VerifyOptions{Ledger: "ledger.db", Head: step.head})
		if err != nil {
			t.Fatal(err)
		}
		refused := step.chain == check.Fail || step.headIsIn == check.Fail
		if got.Checks[0].Status != step.chain || got.Checks[1].Status != step.headIsIn ||
			got.View().Refused != refused || (got.Verified == nil) != refused {
			t.Errorf("%+v gave %+v", step, got)
		}
	}
}
