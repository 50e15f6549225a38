package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"loopsh/internal/testenv"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/private"
)

// The daemon's work on real lines is tested through package sandbox.

func TestACallerOfAnotherVersionIsToldSo(t *testing.T) {
	near, far, err := ipc.Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	go new(daemon).serve(far)

	// These are the messages of version 1, less what it does not need here.
	type session struct{ Dir string }
	var answer struct{ Trouble *struct{ Cause, Fix string } }
	link := ipc.NewLink(near)
	err = link.Encode(struct {
		Version int
		Session session
	}{1, session{"/state/one"}})
	if err != nil || link.Decode(&answer) != nil || answer.Trouble == nil || !strings.Contains(answer.Trouble.Cause, "another version") {
		t.Errorf("got %+v, %v", answer.Trouble, err)
	}
}

func TestACallerInAnotherSandboxIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has mount namespaces")
	}
	address := &unix.SockaddrUnix{Name: t.TempDir() + "/s"}
	listener, err := ipc.Socket(func(fd int) error {
		if err := unix.Bind(fd, address); err != nil {
			return err
		}
		return unix.Listen(fd, 1)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	confined := []string{"--unshare-user", "--dev-bind", "/", "/", "curl"}
	if exec.Command("bwrap", append(confined, "--version")...).Run() != nil {
		testenv.Lacks(t, "bubblewrap and curl")
	}
	caller := exec.CommandContext(t.Context(), "bwrap", append(confined, "--unix-socket", address.Name, "http://localhost")...)
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	defer caller.Wait() //nolint:errcheck // it is hung up on
	socket, err := ipc.Accept(listener)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	if got := new(daemon).greet(greeting{Version: version}, socket).Trouble; got == nil || !strings.Contains(got.Cause, "another sandbox") {
		t.Errorf("got %v", got)
	}
}

func TestNotesAreBounded(t *testing.T) {
	var d daemon
	d.note("again", "again")
	if len(d.notes) != 1 {
		t.Errorf("got %q", d.notes)
	}
	for i := range 3 * maxNotes {
		d.note(fmt.Sprint(i))
	}
	if len(d.notes) != maxNotes {
		t.Errorf("got %d", len(d.notes))
	}
}

func TestWithoutMountsAMountPointIsASymlink(t *testing.T) {
	folder := plan.Mount{Path: os.TempDir(), Kind: plan.ReadOnly}
	settings := plan.Mount{Path: "/h/.gitconfig", Kind: plan.Copy, Source: os.Args[0]}
	for _, c := range []struct {
		mount  plan.Mount
		mounts bool
		want   private.MountPoint
	}{
		{folder, true, private.MountPoint{Path: folder.Path, Kind: private.FolderPoint}},
		{settings, true, private.MountPoint{Path: settings.Path, Kind: private.FilePoint}},
		{folder, false, private.MountPoint{Path: folder.Path, Kind: private.SymlinkPoint, Target: folder.Path}},
		{settings, false, private.MountPoint{Path: settings.Path, Kind: private.SymlinkPoint, Target: settings.Source}},
	} {
		if got := mountPoint(c.mount, c.mounts); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
