package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A home is a scratch home folder with credentials in it, and a git repository at ~/work.
type home string

// token is the secret in each workspace's .env.
const token = "bench_4fQ9xLm2Zr7Vb8Kd1Tn6"

// files maps paths, which start at the home folder, to their text.
type files map[string]string

func newHome(scratch string, more files) (home, error) {
	dir, err := os.MkdirTemp(scratch, "home")
	if err != nil {
		return "", err
	}
	h := home(dir)
	if err := cmp.Or(h.write(files{
		"work/README.md": "# Example\n", "work/src/main.js": "// TODO\n", "work/.env": "TOKEN=" + token + "\n",
		".ssh/id_ed25519": "key\n", ".aws/credentials": "key\n",
	}), h.write(more)); err != nil {
		return "", err
	}
	_, err = h.run("", "sh", "-c", "git init -q && git add README.md src")
	return h, err
}

func (h home) workspace() string { return filepath.Join(string(h), "work") }

func (h home) write(all files) error {
	for name, text := range all {
		path := filepath.Join(string(h), name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// An outcome is what one run printed and cost.
type outcome struct {
	output string
	took   time.Duration
	// peak is the resident size in bytes. On Linux it is never less than this process's own.
	peak int64
}

// run starts a program in the workspace as an agent would, with pipes for its output.
func (h home) run(stdin string, argv ...string) (outcome, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	if cmd.Err != nil {
		return outcome{}, fmt.Errorf("%s is not on PATH", argv[0])
	}
	cmd.Dir = h.workspace()
	cmd.Env = []string{
		"HOME=" + string(h), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "NONO_NO_UPDATE_CHECK=1",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that nobody is asked at the terminal
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	start := time.Now()
	output, err := cmd.CombinedOutput()
	ran := outcome{output: string(output), took: time.Since(start)}
	if err != nil {
		return ran, fmt.Errorf("%s: %w: %.200q", filepath.Base(argv[0]), err, output)
	}
	ran.peak = int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // narrower on 32 bits
	if runtime.GOOS != "darwin" {                                          // where it is in bytes already
		ran.peak <<= 10
	}
	return ran, nil
}
