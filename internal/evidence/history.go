package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/signoff-ci/signoff/internal/atomicdir"
)

const slotTime = "20060102T150405Z"

// Retired is where earlier evidence and its report went.
type Retired struct {
	dir  string
	Slot string // the folder in history/; "" if there was nothing to move
}

// Retire moves the evidence and report in dir to a folder of their own under history/, beside a copy of their
// approval. A collector does this first, so that an old run can never stand in for one that failed.
func Retire(dir string, now time.Time) (Retired, error) {
	retired := Retired{dir: dir}
	if !exists(filepath.Join(dir, EvidenceDir)) && !exists(filepath.Join(dir, ReportDir)) {
		return retired, nil
	}
	if err := keepApproval(dir); err != nil {
		return retired, err
	}
	name := now.UTC().Format(slotTime)
	if e, err := Read(dir); err == nil {
		name = e.slotName()
	}
	retired.Slot = freeSlot(dir, name)
	if err := os.MkdirAll(retired.Slot, 0o755); err != nil {
		return retired, err
	}
	// The report first: were this cut short, no verdict would be left without its evidence.
	for _, sub := range []string{ReportDir, EvidenceDir} {
		if err := os.Rename(filepath.Join(dir, sub), filepath.Join(retired.Slot, sub)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return retired, err
		}
	}
	return retired, nil
}

// Path returns where a file is now. A user may well name the old evidence's log as the input for the new.
func (r Retired) Path(path string) string {
	old, _ := filepath.Abs(filepath.Join(r.dir, EvidenceDir))
	file, _ := filepath.Abs(path)
	if inner, err := filepath.Rel(old, file); err == nil && filepath.IsLocal(inner) && r.Slot != "" {
		return filepath.Join(r.Slot, EvidenceDir, inner)
	}
	return path
}

// keepApproval copies the approval in dir to the slot that the evidence there will move to, if it is that evidence's.
func keepApproval(dir string) error {
	e, evidenceErr := Read(dir)
	a, approvalErr := ReadApproval(dir)
	if evidenceErr == nil && approvalErr == nil && a.ManifestID == e.ManifestID {
		return atomicdir.Replace(filepath.Join(freeSlot(dir, e.slotName()), ApprovalDir), a.files.WriteTo)
	}
	return nil
}

func (e *Evidence) slotName() string {
	return e.SealedAt.UTC().Format(slotTime) + "-" + e.Digest().Encoded()[:8]
}

// freeSlot returns the first folder in history/ by this name that holds no run yet.
func freeSlot(dir, name string) string {
	slot := filepath.Join(dir, HistoryDir, name)
	for n := 2; exists(filepath.Join(slot, EvidenceDir)) || exists(filepath.Join(slot, ReportDir)); n++ {
		slot = filepath.Join(dir, HistoryDir, fmt.Sprintf("%s-%d", name, n))
	}
	return slot
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
