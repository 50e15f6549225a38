package backend

import (
	"strings"
	"testing"
)

func TestDiagnose(t *testing.T) {
	for _, c := range []struct {
		machine   Machine
		said, fix string
	}{
		{Machine{AppArmor: true}, "bwrap: setting up uid map: Permission denied", "bwrap-userns-restrict"},
		{Machine{AppArmor: true}, "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "bwrap-userns-restrict"},
		{Machine{AppArmor: true, Container: true}, "bwrap: No permissions to create new namespace", "seccomp=unconfined"},
		{Machine{Container: true}, "bwrap: Failed to make / slave: Permission denied", "apparmor=unconfined"},
		{Machine{}, "bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "systempaths=unconfined"},
		{Machine{Disabled: "user.max_user_namespaces"}, "bwrap: Creating new namespace failed: No space left on device", "user.max_user_namespaces"},
		{Machine{}, "bwrap: Creating new namespace failed: Operation not permitted", "any other sandbox"},
		{Machine{}, "sandbox-exec: sandbox_apply: Operation not permitted", "any other sandbox"},
		{Machine{AppArmor: true}, "bwrap: Unknown option --perms", "0.6"},
		{Machine{AppArmor: true}, "bwrap: Can't find source path /a", "try again"},
	} {
		if got := c.machine.Diagnose(c.said + "\nmore"); !strings.Contains(got.Cause, c.said+")") || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
