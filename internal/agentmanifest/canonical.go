package agentmanifest

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth       = 64
	maxSafeInteger = 1<<53 - 1
)

// object is a manifest as a JSON tree. Signatures cover the tree, members that [Manifest] does not know included.
type object = map[string]any

// decodeObject parses a manifest's JSON and drops its null members, which the format treats as absent.
func decodeObject(data []byte) (object, error) {
	var tree object
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	if tree == nil {
		return nil, errors.New("null is not a manifest")
	}
	return tree, dropNulls(tree, 1)
}

func dropNulls(value any, depth int) error {
	var children []any
	switch v := value.(type) {
	case float64:
		// Two such integers can share one double, and so one signature.
		if math.Abs(v) > maxSafeInteger {
			return fmt.Errorf("the number %v is too large to sign exactly", v)
		}
		return nil
	case []any:
		children = v
	case object:
		for name, member := range v {
			if member == nil {
				delete(v, name)
			}
			children = append(children, member)
		}
	default:
		return nil
	}
	if depth > maxDepth {
		return fmt.Errorf("nested deeper than %d", maxDepth)
	}
	for _, child := range children {
		if err := dropNulls(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// canonical returns the RFC 8785 form of v.
func canonical(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	value := jsontext.Value(data)
	err = value.Canonicalize()
	return value, err
}
