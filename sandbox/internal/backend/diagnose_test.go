package backend

import (
	"strings"
	"testing"
)

func TestDiagnose(t *testing.T) {
	for _, c := range []struct {
		machine   machine
		said, fix string
	}{
		{machine{appArmor: true}, "bwrap: setting up uid map: Permission denied", "bwrap-userns-restrict"},
		{machine{appArmor: true}, "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "bwrap-userns-restrict"},
		{machine{appArmor: true, container: true}, "bwrap: No permissions to create new namespace", "seccomp=unconfined"},
		{machine{container: true}, "bwrap: Failed to make / slave: Permission denied", "apparmor=unconfined"},
		{machine{}, "bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "systempaths=unconfined"},
		{machine{disabled: "user.max_user_namespaces"}, "bwrap: Creating new namespace failed: No space left on device", "user.max_user_namespaces"},
		{machine{}, "bwrap: Creating new namespace failed: Operation not permitted", "any other sandbox"},
		{machine{}, "sandbox-exec: sandbox_apply: Operation not permitted", "any other sandbox"},
		{machine{appArmor: true}, "bwrap: Unknown option --perms", "0.6"},
		{machine{appArmor: true}, "bwrap: Can't find source path /a", "try again"},
	} {
		if got := c.machine.diagnose(c.said + "\nmore"); !strings.Contains(got.Cause, c.said+")") || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
