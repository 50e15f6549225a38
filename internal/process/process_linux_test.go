package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestAProcessWithAnOddName(t *testing.T) {
	const name = "a) S 1 (b"
	link := filepath.Join(t.TempDir(), name)
	if err := os.Symlink("/bin/sh", link); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), link, "-c", "echo; read _")
	child.Args[0] = "sh"
	input, _ := child.StdinPipe()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	id, found := Find(pid)
	if got, parent := Lineage(pid); got != name || parent != os.Getpid() || !found || !id.Alive() || !slices.Contains(Children(parent), pid) {
		t.Errorf("got the name %q, the parent %d and the id %v", got, parent, id)
	}
	if (ID{pid, "earlier"}).Alive() {
		t.Error("another process with its number counts as alive")
	}
	input.Close()
	_ = child.Wait() // read fails
	if id.Alive() || !Gone(pid) {
		t.Error("it is still there")
	}
}
