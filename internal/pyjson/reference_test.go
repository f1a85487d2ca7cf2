package pyjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// reference is Canonical done the slow and obvious way, on a library's tokens and without the limits.
func reference(text []byte) (string, error) {
	in := jsontext.NewDecoder(bytes.NewReader(text))
	canonical, err := referenceValue(in)
	if err != nil {
		return "", err
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return "", errors.New("trailing text")
	}
	return canonical, nil
}

func referenceValue(in *jsontext.Decoder) (string, error) {
	token, err := in.ReadToken()
	if err != nil {
		return "", err
	}
	var parts []string
	switch token.Kind() {
	case '"':
		return referenceString(token.String()), nil
	case '0':
		return referenceNumber(token.String())
	case '[':
		for in.PeekKind() != ']' {
			element, err := referenceValue(in)
			if err != nil {
				return "", err
			}
			parts = append(parts, element)
		}
		_, err = in.ReadToken()
		return "[" + strings.Join(parts, ",") + "]", err
	case '{':
		members := map[string]string{}
		for in.PeekKind() != '}' {
			key, err := in.ReadToken()
			if err != nil {
				return "", err
			}
			name := key.String()
			if members[name], err = referenceValue(in); err != nil {
				return "", err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, referenceString(name)+":"+members[name])
		}
		_, err = in.ReadToken()
		return "{" + strings.Join(parts, ",") + "}", err
	}
	return token.String(), nil
}

// referenceString can use the library's quoting, since Python and RFC 8785 agree on strings.
func referenceString(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s)
	return string(quoted)
}

func referenceNumber(literal string) (string, error) {
	if n, ok := new(big.Int).SetString(literal, 10); ok {
		return n.String(), nil
	}
	f, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		return "", err
	}
	scientific := strconv.FormatFloat(f, 'e', -1, 64)
	_, exponent, _ := strings.Cut(scientific, "e")
	if power, _ := strconv.Atoi(exponent); power < -4 || power >= 16 {
		return scientific, nil
	}
	if f == float64(int64(f)) {
		return fmt.Sprintf("%.1f", f), nil
	}
	return strconv.FormatFloat(f, 'f', -1, 64), nil
}
