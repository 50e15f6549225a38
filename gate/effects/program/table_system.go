package program

import "loopsh/gate/action"

// systemTools act on the host's services, desktop, accounts and processes, or start an agent or loopsh itself.
var systemTools = []entry{
	{names: "ansible ansible-playbook systemctl launchctl service journalctl security defaults", needs: action.Host,
		ruleOperands: 1},
	{names: "tmux screen zellij workmux", needs: action.Host, operands: []Access{Value}, ruleOperands: 1,
		noNeeds: "-V"},
	{names: "sysctl", needs: action.Host, exactRule: true, refine: sysctl, flags: "*"},
	{names: `open xdg-open osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send dbus-send gdbus busctl
			code cursor gpg gpg2 ssh-add ssh-copy-id keychain pass crontab at mount umount iptables nft ufw modprobe
			useradd userdel usermod passwd chsh reboot shutdown halt poweroff`,
		needs: action.Host, exactRule: true},
	{names: "claude codex gemini qwen opencode aider", needs: action.Host, operands: []Access{Data}, exactRule: true},
	{names: "kill pkill killall", operands: []Access{Value}, exactRule: true, canonical: canonicalSignal,
		values:   "-s --signal",
		synonyms: "--signal|-s -9|-KILL|-SIGKILL -15|-TERM|-SIGTERM -1|-HUP|-SIGHUP -2|-INT|-SIGINT --full|-f"},

	{names: "loopsh loopcode", parser: loopsh},
}
