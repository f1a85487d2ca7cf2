package ledger

import (
	"fmt"

	"github.com/signoff-ci/signoff/internal/ledger"
)

func folderInputs(path string) ([]ledger.Input, []string, error) {
	return nil, nil, fmt.Errorf("%s: is a folder", path)
}
