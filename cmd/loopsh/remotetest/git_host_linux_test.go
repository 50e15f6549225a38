package remotetest_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/mockgit"
	"loopsh/internal/testenv"
)

// gitPassword is the person's, on every git host.
const gitPassword = "s3cret-Git-passw0rd"

// A gitMachine has a workspace whose origin is the private repository acme/app. Its host also has acme/payroll.
type gitMachine struct {
	*machine
	host *mockgit.Host
	// prefix is what the URLs of the host's repositories start with.
	prefix string
}

func newGitMachine(t *testing.T, programs ...string) *gitMachine {
	m := &gitMachine{machine: newMachine(t, programs...), host: mockgit.New(t, gitPassword)}
	m.host.Create("acme/app", m.Root)
	m.host.Create("acme/payroll", m.Root)
	m.settings(`{"permissions": {"allow": ["Bash(git fetch:*)"]}, "sandbox": {"network": {"allowReads": ["git"]}}}`)
	return m
}

// overHTTPS puts the host at git.example.com, and the password in git's own store.
func (m *gitMachine) overHTTPS() {
	m.internet.Handle("git.example.com", m.host)
	m.Write("../.git-credentials", "https://dev:"+gitPassword+"@git.example.com\n")
	m.Git("config", "--global", "credential.helper", "store")
	m.addOrigin("https://git.example.com/")
}

func (m *gitMachine) addOrigin(prefix string) {
	m.prefix = prefix
	m.person("git remote add origin " + prefix + "acme/app.git; git fetch -q origin; git branch -qu origin/main")
	m.internet.TakeRequests()
}

// overSSH puts the host behind OpenSSH on loopback, under the alias Work.
// ssh finds home by the user's id, so each of its files is named, and none is this machine's.
func (m *gitMachine) overSSH() {
	const sshd = "/usr/sbin/sshd"
	if _, err := exec.LookPath(sshd); err != nil {
		testenv.Lacks(m.t, sshd)
	}
	dir := m.Path("../.ssh")
	m.person("cd ../.ssh; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done")
	m.Write("../.ssh/known_hosts", "server "+m.Read("../.ssh/host.pub"))
	m.Write("../.ssh/bin/git-lfs-authenticate", fmt.Sprintf("#!/bin/sh\n"+
		`echo '{"href": "https://git.example.com/'$1'/info/lfs", "header": {"Authorization": "Bearer %s"}}'`, gitPassword))
	m.Write("../.ssh/serve", fmt.Sprintf("#!/bin/sh\necho \"$GIT_PROTOCOL $SSH_ORIGINAL_COMMAND\" >> %[1]s/commands\n"+
		"cd %[2]s && HOME=%[2]s PATH=%[1]s/bin:/usr/bin:/bin exec sh -c \"$SSH_ORIGINAL_COMMAND\"\n", dir, m.host.Root))
	m.Write("../.ssh/sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\n"+
		"ForceCommand %[1]s/serve\nStrictModes no\nPermitUserRC no\nAcceptEnv GIT_PROTOCOL\nSetEnv HOME=%[1]s\n"+
		"KexAlgorithms curve25519-sha256\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n", dir))
	listener, err := new(net.ListenConfig).Listen(m.t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { listener.Close() })
	go m.serveSSH(listener, sshd, "-i", "-f", dir+"/sshd_config", "-E", dir+"/log")
	m.Write("../.ssh/config", fmt.Sprintf("Host Work work\nHostName 127.0.0.1\nPort %[2]d\nHostKeyAlias server\n"+
		"IdentityFile %[1]s/user\nIdentitiesOnly yes\nUserKnownHostsFile %[1]s/known_hosts\nUpdateHostKeys no\n",
		dir, listener.Addr().(*net.TCPAddr).Port))
	m.Git("config", "--global", "core.sshCommand", "ssh -F "+dir+"/config")
	m.internet.Handle("git.example.com", m.host)
	if out, err := m.run("git", "ls-remote", "Work:acme/app.git"); err != nil {
		log, _ := os.ReadFile(dir + "/log")
		testenv.Lacks(m.t, fmt.Sprintf("an sshd that lets this user in: %s%s", out, log))
	}
	m.addOrigin("Work:")
}

// serveSSH starts a server for each connection, as inetd does.
func (m *gitMachine) serveSSH(listener net.Listener, program string, args ...string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		socket, _ := conn.(*net.TCPConn).File()
		conn.Close()
		server := m.command(program, args...)
		server.Stdin, server.Stdout = socket, socket
		go func() {
			defer socket.Close()
			_ = server.Run()
		}()
	}
}

// eachTransport runs a test over HTTPS and over ssh.
func eachTransport(t *testing.T, test func(*gitMachine), programs ...string) {
	t.Parallel()
	for name, connect := range map[string]func(*gitMachine){
		"https": (*gitMachine).overHTTPS, "ssh": (*gitMachine).overSSH,
	} {
		t.Run(name, func(t *testing.T) {
			m := newGitMachine(t, programs...)
			connect(m)
			test(m)
		})
	}
}

// colleague runs a script in a new clone of acme/app, behind the host's back, and pushes every branch.
func (m *gitMachine) colleague(script string) {
	m.t.Helper()
	m.person(fmt.Sprintf("git clone -q %s %[2]s; cd %[2]s; %s; git push -q --all", m.host.Dir("acme/app"),
		m.t.TempDir(), script))
}

func (m *gitMachine) local(revision string) string {
	return strings.TrimSpace(m.Git("rev-parse", revision))
}

// expectRemote checks what a ref of acme/app is. An empty id stands for no ref.
func (m *gitMachine) expectRemote(ref, id string) {
	m.t.Helper()
	if got := m.host.Ref("acme/app", ref); got != id {
		m.t.Errorf("the remote's %s is %q, want %q", ref, got, id)
	}
}

// expectContact checks that the latest line's row in the log has a request, as passed on or as refused.
func (m *gitMachine) expectContact(what string, refused bool) {
	m.t.Helper()
	contacts := m.lastRow().Contacts
	if !slices.ContainsFunc(contacts, func(c action.Contact) bool { return c.What == what && refused == (c.Refused != "") }) {
		m.t.Errorf("the log lacks %q (refused: %t): %+v", what, refused, contacts)
	}
}

// withHook approves a line whose pre-push hook runs a script, and returns all that they print.
func (m *gitMachine) withHook(line, script string) string {
	m.t.Helper()
	m.Write("hook.sh", script+"\ntrue\n")
	m.Write(".git/hooks/pre-push", "#!/bin/sh\nsh hook.sh </dev/null 2>&1\n")
	defer os.Remove(m.Path(".git/hooks/pre-push"))
	return m.approved(line)
}
