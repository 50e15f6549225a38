package supervise

import (
	"testing"

	"golang.org/x/sys/unix"

	"loopsh/internal/secrets"
)

func TestWordThatEndsLikeASecretsStartComesInOneWrite(t *testing.T) {
	// Each write to a datagram socket is read by itself.
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(pair[0])
	_, input, err := startRelay(pair[1], secrets.NewMasker([]secrets.Value{{Name: "A", Text: "dq7Lm2Zr7Vb8Kd1"}}))
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(input)
	if _, err := unix.Write(input, []byte("started")); err != nil {
		t.Fatal(err)
	}
	buffer := make([]byte, 100)
	size, err := unix.Read(pair[0], buffer)
	if err != nil || string(buffer[:size]) != "started" {
		t.Errorf("the first write is %q, %v", buffer[:max(size, 0)], err)
	}
}
