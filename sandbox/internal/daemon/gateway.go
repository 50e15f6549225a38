package daemon

import (
	"os"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

// openGateway lets the line reach the ports that the settings allow, and brings its jobs' domains up to date.
func (d *daemon) openGateway(l *line) error {
	if l.HostNetwork() {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if l.sandbox.in != d.confinement {
		return errJobsKilled
	}
	if l.sandbox.Network != nil {
		l.gateway = egress.New(l.sandbox.Network)
	}
	l.currentGateway().Admit(l.Places.Root, l.Domains, l.LocalPorts)
	return nil
}

// currentGateway returns the gateway of the network that a confined line is on.
func (l *line) currentGateway() *egress.Gateway {
	switch {
	case l.HostNetwork():
		return l.sandbox.in.hostGateway
	case l.gateway != nil:
		return l.gateway
	}
	return l.sandbox.in.gateway
}

// openProxy answers request.Proxy.
func (d *daemon) openProxy(l *line) (control *os.File, trouble string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if l.sandbox == nil || l.sandbox.in != d.confinement {
		return nil, errJobsKilled.Error()
	}
	known := egress.Line{Places: l.Places, AnyHost: l.HostNetwork(), Folder: l.proxyFolder, FolderInside: l.proxyFolder}
	if d.confinement.Features().Mounts {
		known.FolderInside = plan.ProxyMount
	}
	for _, view := range l.views {
		known.Objects = append(known.Objects, view.NewObjects())
	}
	control, err := l.currentGateway().Attend(known, l.Domains)
	if err != nil {
		return nil, err.Error()
	}
	return control, ""
}
