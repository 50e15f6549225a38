package gitremote

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
)

// RelayArgument is the first argument of this program when git starts it in place of ssh.
const RelayArgument = "__git-ssh"

// The relay posts its input to relayName, with its arguments in the query. The answer
// is ssh's output, and then trailers with ssh's exit status and its messages in base64.
const (
	relayName      = "ssh"
	statusTrailer  = "Ssh-Status"
	messageTrailer = "Ssh-Messages"
)

// sshFailed is the status with which ssh reports an error of its own.
const sshFailed = 255

// Relay stands in for ssh inside the sandbox, and returns its exit status. It has no power but the line's.
func Relay(args []string) int {
	status, err := relay(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "loopsh: ssh:", err)
		return sshFailed
	}
	return status
}

func relay(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("this relay takes a host and one of git's commands")
	}
	query := url.Values{
		"destination": {args[len(args)-2]}, "command": {args[len(args)-1]}, "protocol": {os.Getenv("GIT_PROTOCOL")},
	}
	if at := slices.Index(args[:len(args)-2], "-p"); at >= 0 {
		query.Set("port", args[at+1])
	}
	proxy, err := url.Parse(os.Getenv("http_proxy"))
	if err != nil || proxy.Host == "" {
		return 0, errors.New("http_proxy no longer names the sandbox's proxy")
	}
	target := url.URL{Scheme: "http", Host: ownHost, Path: "/" + relayName, RawQuery: query.Encode()}
	request, err := http.NewRequest(http.MethodPost, target.String(), io.NopCloser(os.Stdin))
	if err != nil {
		return 0, err
	}
	response, err := exchange(proxy, request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		_, err := io.Copy(os.Stderr, response.Body)
		return sshFailed, err
	}
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		return 0, err
	}
	messages, _ := base64.StdEncoding.DecodeString(response.Trailer.Get(messageTrailer))
	os.Stderr.Write(messages)
	return strconv.Atoi(response.Trailer.Get(statusTrailer))
}

// exchange sends a request through the proxy, on a connection that lasts until this process ends. The proxy may
// answer and stop reading while git still writes. An http.Transport would then drop the unread part of the answer.
func exchange(proxy *url.URL, request *http.Request) (*http.Response, error) {
	conn, err := net.Dial("tcp", proxy.Host)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.String())))
	request.Close = true
	go func() { _ = request.WriteProxy(conn) }() // the answer says what went wrong
	return http.ReadResponse(bufio.NewReader(conn), nil)
}
