package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/pyjson"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// Decisions are the ACS layer's decisions in order, each a JSON object in canonical form. There may be none.
type Decisions []jsontext.Value

// ReadDecisions reads a file as [ParseDecisions] does.
func ReadDecisions(path string) (Decisions, error) {
	data, err := userfile.Exact(path)
	if err != nil {
		return nil, err
	}
	return ParseDecisions(path, data)
}

// ParseDecisions reads one JSON array of objects, or objects one after another as in JSON Lines. An empty file holds
// none. Errors begin with name and the line.
func ParseDecisions(name string, data []byte) (Decisions, error) {
	text, err := userfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(text))
	fail := func(err error) error {
		if _, located := errors.AsType[*jsontext.SyntacticError](err); located {
			return userfile.LocateJSONError(name, text, err)
		}
		return fault.WithHint(fmt.Errorf("%s:%d: %w", name, userfile.LineAt(text, int(in.InputOffset())), err),
			"give the decisions as one JSON array of objects, or as one object on each line")
	}
	listed := in.PeekKind() == '['
	if listed {
		if _, err := in.ReadToken(); err != nil {
			return nil, fail(err)
		}
	}
	var (
		decisions Decisions
		parser    pyjson.Parser
	)
	for !listed || in.PeekKind() != ']' {
		raw, err := in.ReadValue()
		if errors.Is(err, io.EOF) && !listed {
			return decisions, nil
		}
		if err != nil {
			return nil, fail(err)
		}
		value, err := parser.Parse(raw)
		if err != nil {
			return nil, fail(err)
		}
		decision := value.AppendCanonical(nil)
		if value.Kind() != pyjson.Object || string(decision) == "{}" {
			return nil, fail(errors.New("a decision must be an object that is not empty"))
		}
		decisions = append(decisions, decision)
	}
	if _, err := in.ReadToken(); err != nil {
		return nil, fail(err)
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fail(errors.New("more text follows the list of decisions"))
	}
	return decisions, nil
}

// JSON returns the decisions as one array, as the transcript holds them. [ParseDecisions] reads it back.
func (d Decisions) JSON() []byte {
	list := []byte{'['}
	for i, decision := range d {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, decision...)
	}
	return append(list, ']')
}
