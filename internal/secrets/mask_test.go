package secrets_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/secrets"
)

const token = "dummy_4fQ9xLm2Zr7Vb8Kd1Tn6"

func masker(texts ...string) *secrets.Masker {
	var values []secrets.Value
	for _, text := range texts {
		values = append(values, secrets.Value{Name: "A", Text: text})
	}
	return secrets.NewMasker(values)
}

func mask(m *secrets.Masker, writes ...string) string {
	var out bytes.Buffer
	stream := m.Writer(&out)
	for _, text := range writes {
		_, _ = stream.Write([]byte(text))
	}
	stream.Close()
	return out.String()
}

func randomText(r *rand.Rand, alphabet string, length int) string {
	chars := []rune(alphabet)
	text := make([]rune, length)
	for i := range text {
		text[i] = chars[r.IntN(len(chars))]
	}
	return string(text)
}

func randomWrites(r *rand.Rand, text string) []string {
	var writes []string
	for limit := 1 + r.IntN(40); text != ""; {
		n := min(r.IntN(limit+1), len(text))
		writes, text = append(writes, text[:n]), text[n:]
	}
	return writes
}

func TestMask(t *testing.T) {
	m := masker(token, "p@ss w/rd+é\"\\<", "abcdefgh", "abcdefghijk", "ijklmnop")
	for text, want := range map[string]string{
		"a " + token + " b": "a [secret:A] b", token + token: "[secret:A][secret:A]", token[:20]: token[:20], "\x00\xff\n": "\x00\xff\n",
		"abcdefghij": "[secret:A]ij", "abcdefghijk!": "[secret:A]!", "abcdefghijklmnop": "[secret:A][secret:A]",
		`p%40ss+w%2Frd%2B%C3%A9%22%5C%3C`: "[secret:A]", `p%40ss%20w/rd%2b%c3%a9%22%5c%3c`: "[secret:A]",
		`"p@ss w\/rd+\u00e9\"\\<"`: `"[secret:A]"`, `"p@ss w/rd+é\"\\\u003c"`: `"[secret:A]"`,
	} {
		for cut := range len(text) {
			if got := mask(m, text[:cut], text[cut:]); got != want {
				t.Errorf("%q then %q gave %q, want %q", text[:cut], text[cut:], got, want)
			}
		}
	}
}

func TestTheMarkerIsPlainText(t *testing.T) {
	for name, want := range map[string]string{
		"API_TOKEN": "[secret:API_TOKEN]", "//host/:_authToken": "[secret:authToken]", "a\x1b[2J": "[secret:a]", "": "[secret]", token: "[secret]",
	} {
		if got := mask(secrets.NewMasker([]secrets.Value{{Name: name, Text: token}}), token); got != want {
			t.Errorf("%q gave %q", name, got)
		}
	}
}

func TestNoValuesNoMasker(t *testing.T) {
	if m := masker("", "short"); m != nil || mask(m, "short") != "short" {
		t.Error("a short value is masked")
	}
}

// naiveMask tries every value at every place.
func naiveMask(values []string, text string) string {
	var out strings.Builder
	done := 0
	for at := range len(text) {
		end := 0
		for _, value := range values {
			if strings.HasPrefix(text[at:], value) {
				end = max(end, at+len(value))
			}
		}
		if end > done {
			out.WriteString("[secret:A]")
			done = end
		} else if at >= done {
			out.WriteByte(text[at])
		}
	}
	return out.String()
}

// With two letters, values overlap and begin one another all the time.
func TestMaskAgreesWithANaiveOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		values := make([]string, 1+r.IntN(5))
		for i := range values {
			values[i] = randomText(r, "ab", 6+r.IntN(9))
		}
		text := randomText(r, "aaaaabbbbb\n", r.IntN(300))
		if got, want := mask(masker(values...), randomWrites(r, text)...), naiveMask(values, text); got != want {
			t.Fatalf("%q in %q:\ngot  %q\nwant %q", values, text, got, want)
		}
	}
}

const anyCharacter = "abcdefXYZ0123456789 %+/\\\"'<&=-_~?>\t\né€😀"

func TestEscapedValuesAreMasked(t *testing.T) {
	asJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}
	inLowerHex := func(text string) string {
		return regexp.MustCompile(`%..`).ReplaceAllStringFunc(url.QueryEscape(text), strings.ToLower)
	}
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		value := randomText(r, anyCharacter, 6+r.IntN(30))
		m := masker(value)
		for _, encode := range []func(string) string{strings.Clone, url.QueryEscape, url.PathEscape, inLowerHex, asJSON} {
			before, after := randomText(r, "(.)", r.IntN(9)), randomText(r, "(.)", r.IntN(9))
			if got := mask(m, randomWrites(r, before+encode(value)+after)...); got != before+"[secret:A]"+after {
				t.Fatalf("%q as %q gave %q", value, encode(value), got)
			}
		}
	}
}

func TestBase64IsMasked(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		value := randomText(r, anyCharacter, 6+r.IntN(90))
		before, after := randomText(r, "(.)", r.IntN(120)), randomText(r, "(.)", r.IntN(9))
		encoded := []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}[r.IntN(2)].EncodeToString([]byte(before + value + after))
		columns, lineBreak := []int{64, 76, 1000}[r.IntN(3)], []string{"\n", "\r\n"}[r.IntN(2)]
		// Just the characters that have only bits of the value in them go.
		var text, want strings.Builder
		for i := range len(encoded) {
			inside := i*6 >= len(before)*8 && (i+1)*6 <= len(before+value)*8
			begun := strings.HasSuffix(want.String(), "]")
			if i > 0 && i%columns == 0 {
				text.WriteString(lineBreak)
				if !inside || !begun {
					want.WriteString(lineBreak)
				}
			}
			text.WriteByte(encoded[i])
			if !inside {
				want.WriteByte(encoded[i])
			} else if !begun {
				want.WriteString("[secret:A]")
			}
		}
		if got := mask(masker(value), randomWrites(r, text.String())...); got != want.String() {
			t.Fatalf("%q in %q:\ngot  %q\nwant %q", value, text.String(), got, want.String())
		}
	}
}

func TestAPauseShowsAPromptButNoSecret(t *testing.T) {
	var out bytes.Buffer
	stream := masker(token).Writer(&out)
	step := func(text, want string, pending bool) {
		t.Helper()
		_, _ = stream.Write([]byte(text))
		if err := stream.Idle(); err != nil || out.String() != want || stream.Pending() != pending {
			t.Errorf("after %q: %q, pending %v", text, out.String(), stream.Pending())
		}
		out.Reset()
	}
	step("name: d", "name: d", false)
	step("one\n", "one\n", false)
	step(token[:3], token[:3], false)
	step(token[3:12], "", true)
	step(token[12:]+"!", "[secret:A]!", false)
	step(token[:13], "", true)
	step("?", token[:13]+"?", false)
}

func TestPausesGiveAwayAThirdAtMostAndLoseNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 500 {
		value := "x" + randomText(r, "abc123", 5+r.IntN(40))
		before, after := randomText(r, "x. ", r.IntN(20)), randomText(r, "x. ", r.IntN(20))
		var out bytes.Buffer
		stream := masker(value).Writer(&out)
		for _, text := range randomWrites(r, before+value+after) {
			_, _ = stream.Write([]byte(text))
			_ = stream.Idle()
		}
		stream.Close()
		shown, rest, _ := strings.Cut(strings.TrimPrefix(out.String(), before), "[secret:A]")
		if rest != after || !strings.HasPrefix(value[:min(len(value)/3, 8)], shown) {
			t.Fatalf("%q between %q and %q gave %q", value, before, after, out.String())
		}
	}
}

func TestBackslashesDoNotSlowTheMatch(t *testing.T) {
	text := strings.Repeat(`\`, 300)
	if got := mask(masker(text[:80]+"x"), text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := masker(token).Writer(writer).Write([]byte("hello\n")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func manyValues(count int) []string {
	r := rand.New(rand.NewPCG(5, 5))
	values := []string{token, "test-secret-2024"}
	for len(values) < count {
		values = append(values, randomText(r, "0123456789abcdef", 32), randomText(r, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/", 40))
	}
	return values
}

func BenchmarkMask(b *testing.B) {
	const size = 4 << 20
	source, err := os.ReadFile("file.go")
	if err != nil {
		b.Fatal(err)
	}
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var numbers []byte
	for i := 0; len(numbers) < size; i++ {
		numbers = fmt.Appendln(numbers, i)
	}
	for name, data := range map[string][]byte{
		"source": bytes.Repeat(source, size/len(source)), "numbers": numbers, "zeros": make([]byte, size),
		"base64": base64.StdEncoding.AppendEncode(nil, noise), "hex": fmt.Appendf(nil, "%x", noise),
	} {
		// One short password shortens the scan's stride.
		for shortest, values := range map[string][]string{"long": manyValues(48), "short": append(manyValues(48), "hunter2")} {
			b.Run(name+"/"+shortest, func(b *testing.B) {
				stream := masker(values...).Writer(io.Discard)
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					for chunk := range slices.Chunk(data, 64<<10) {
						_, _ = stream.Write(chunk)
					}
				}
			})
		}
	}
}

func BenchmarkFirstWrite(b *testing.B) {
	for _, count := range []int{4, 48} {
		values := manyValues(count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				mask(masker(values...), "hello\n")
			}
		})
	}
}
