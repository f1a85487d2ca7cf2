package agentmanifest

import (
	"crypto/sha256"
	"crypto/sha3"
	"encoding/hex"
	"math/bits"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/opencontainers/go-digest"
	"golang.org/x/text/unicode/norm"
)

// HashText returns the hash of a prompt or a description: UTF-8 in normal form C, with nothing trimmed.
func HashText(text []byte) string { return digest.FromBytes(norm.NFC.Bytes(text)).String() }

// NewTool returns a catalog entry. Its schema is hashed in RFC 8785 form, so layout and key order do not count.
func NewTool(name, description string, inputSchema jsontext.Value, endpoint string) (Tool, error) {
	schema, err := canonical(inputSchema)
	return Tool{
		ID: name, Name: name, EndpointID: endpoint, Version: "1",
		SchemaHash: digest.FromBytes(schema).String(), DescriptionHash: HashText([]byte(description)),
	}, err
}

// CatalogRoot returns the RFC 9162 Merkle root over the tools in the order of their ids. The tree uses the algorithm
// of the tools' own hashes; if they mix algorithms there is no root, and it returns "".
func CatalogRoot(tools []Tool) string {
	algorithm := "sha256"
	if len(tools) > 0 {
		algorithm, _, _ = strings.Cut(tools[0].SchemaHash, ":")
	}
	hash := func(parts ...[]byte) []byte {
		if algorithm == "shake256" {
			return sha3.SumSHAKE256(slices.Concat(parts...), 32)
		}
		sum := sha256.Sum256(slices.Concat(parts...))
		return sum[:]
	}

	var leaves [][]byte
	for _, tool := range slices.SortedStableFunc(slices.Values(tools), func(a, b Tool) int { return strings.Compare(a.ID, b.ID) }) {
		raw, err := hex.DecodeString(strings.ReplaceAll(tool.SchemaHash+tool.DescriptionHash, algorithm+":", ""))
		if err != nil {
			return ""
		}
		leaves = append(leaves, hash([]byte{0}, []byte(tool.ID), []byte{0}, raw))
	}
	var root func(leaves [][]byte) []byte
	root = func(leaves [][]byte) []byte {
		switch len(leaves) {
		case 0:
			return hash()
		case 1:
			return leaves[0]
		}
		split := 1 << (bits.Len(uint(len(leaves)-1)) - 1)
		return hash([]byte{1}, root(leaves[:split]), root(leaves[split:]))
	}
	return algorithm + ":" + hex.EncodeToString(root(leaves))
}
