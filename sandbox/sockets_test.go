package sandbox

import (
	"strings"
	"testing"
)

func TestOnlyQuestionsAboutSocketsLeaveTheSandbox(t *testing.T) {
	for command, want := range map[string]bool{
		"lsof -ti:3000": true, "lsof -t -i :3000": true, "lsof -i -P": true, "lsof -i tcp:3000-3005,80": true,
		"lsof -nP -iTCP -sTCP:LISTEN": true, "lsof -Pan -p 12 -i": true, "lsof -i4TCP@localhost:80 -Fp": true,
		"fuser 3000/tcp": true, "fuser -k -9 3000/tcp 53/udp": true, "fuser -k -TERM -n tcp 3000": true,
		"ss -ltnp": true, "ss -lptn ( sport = :3000 )": true, "netstat -tulpn": true, "netstat -an -p": true,

		"lsof": false, "lsof -t": false, "lsof -p 12": false, "lsof -i -p 12": false, "lsof -i README.md": false,
		"lsof -i +D /": false, "lsof -i@example.com": false, "lsof -i -r": false, "lsof -i -U": false,
		"fuser README.md": false, "fuser -km /": false, "fuser -k 3000": false, "fuser 80,example.com/tcp": false,
		"ss -ltn": false, "ss -p -F filter": false, "ss -pD out": false, "ss -pK": false, "ss -pr": false,
		"ss -p -N other": false, "ss -p dst example.com": false, "netstat -pc": false, "netstat -r": false,
	} {
		words := strings.Fields(command)
		for _, program := range socketPrograms {
			if program.name == words[0] && program.takes(words[1:]) != want {
				t.Errorf("%s: want %v", command, want)
			}
		}
	}
}
