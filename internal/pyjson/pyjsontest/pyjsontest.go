// Package pyjsontest helps to hold code that reads JSON equal to Python's: it makes awkward documents, and asks Python.
package pyjsontest

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/testenv"
)

// oracleLoop answers each line of hex with the hex of what the named function returns, or with "!" if it refuses.
const oracleLoop = `
import runpy, sys
answer = runpy.run_path(sys.argv[1])[sys.argv[2]]
for line in sys.stdin:
    try:
        print(answer(bytes.fromhex(line)).hex(), flush=True)
    except ValueError:
        print("!", flush=True)
`

// Oracle starts Python and returns a way to call one function of a script. That function takes and returns bytes, and
// refuses by raising ValueError.
func Oracle(t testing.TB, script, function string) func(t testing.TB, input []byte) (output []byte, ok bool) {
	t.Helper()
	cmd := exec.Command(testenv.Python(t), "-B", "-c", oracleLoop, script, function)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait() // a crash has already failed the call that caused it
	})
	out := bufio.NewReader(pipe)
	return func(t testing.TB, input []byte) ([]byte, bool) {
		t.Helper()
		fmt.Fprintf(in, "%x\n", input)
		line, err := out.ReadString('\n')
		if err != nil {
			t.Fatalf("Python gave no answer to %q: %v", input, err)
		}
		output, err := hex.DecodeString(strings.TrimSpace(line))
		return output, err == nil
	}
}

// Document returns a JSON value spelled in uncommon ways. About one in five is invalid.
func Document(random *rand.Rand) []byte {
	text := []byte(value(random, 3))
	if random.IntN(10) == 0 {
		text[random.IntN(len(text))] = pick(random, []byte("\x00\x1f\"\\,:{}[]-+.e0 \x7f\x80\xc3\xed\xff")...)
	}
	return text
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func value(random *rand.Rand, depth int) string {
	space := func() string { return pick(random, "", "", "", "", "", "", "", " ", "\t\r\n") }
	kind := random.IntN(7)
	if depth <= 0 {
		kind %= 4
	}
	switch kind {
	case 0:
		return pick(random, "true", "false", "null")
	case 1, 2:
		return number(random)
	case 3:
		return `"` + content(random) + `"`
	}
	parts := make([]string, random.IntN(pick(random, 4, 4, 4, 4, 4, 12, 50)))
	for i := range parts {
		parts[i] = space() + value(random, depth-1-len(parts)/8) + space()
		if kind > 4 {
			// A shared beginning makes keys differ only past their eighth byte.
			key := pick(random, "", "", "category") + content(random) + pick(random, "", strconv.Itoa(i), strconv.Itoa(i))
			parts[i] = space() + `"` + key + `"` + space() + ":" + parts[i]
		}
	}
	if kind > 4 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func number(random *rand.Rand) string {
	switch random.IntN(4) {
	case 0:
		return strconv.FormatInt(random.Int64()>>random.IntN(64), 10)
	case 1:
		return strconv.FormatFloat(math.Float64frombits(random.Uint64()), 'e', random.IntN(20)-1, 64)
	case 2:
		return fmt.Sprintf("%d.%de%+d", random.IntN(100)-50, random.IntN(1000), random.IntN(50)-25)
	}
	return pick(random, "0", "-0", "-0.0", "0e0", "1E2", "1e16", "1e-4", "1e-5", "1e21", "1e-400", "5e-324", "9007199254740993",
		"-123456789012345678901234567890")
}

func content(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(5) {
		text.WriteString(pick(random, "a", "b", "Z", "_", " ", "plain text", "<&>/", "\x7f", "é", "e\u0301", "\u2028", "\uffff",
			"\ufffd", "～", "😀", `\"`, `\\`, `\/`, `\b\f\n\r\t`, `\u0000`, `\u000B`, `\u001f`, `\u0061`, `\ue000`, `\uD83D\ude00`))
	}
	return text.String()
}
