package supervise

import "testing"

func TestAProtectingMountMustShowWhatItCovers(t *testing.T) {
	rows := parseMounts(`20 1 0:30 /newroot / ro - tmpfs tmpfs rw
21 20 8:1 /me/my\040work /home/me/my\040work rw - ext4 /dev/sda1 rw
22 21 8:1 /me/my\040work/.git /home/me/my\040work/.git ro - ext4 /dev/sda1 rw
23 21 8:1 /me/Documents /home/me/my\040work/.husky ro - ext4 /dev/sda1 rw
24 21 8:2 /me/my\040work/.envrc /home/me/my\040work/.envrc ro - ext4 /dev/sda2 rw
25 21 8:2 / /home/me/my\040work/.codex rw - ext4 /dev/sda2 rw
26 25 8:2 / /home/me/my\040work/.codex ro - ext4 /dev/sda2 rw
`)
	for name, want := range map[string]bool{".git": true, ".codex": true, ".husky": false, ".envrc": false, ".mcp.json": false} {
		if _, err := findMount(rows, Mount{Path: "/home/me/my work/" + name, InPlace: true}); (err == nil) != want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
