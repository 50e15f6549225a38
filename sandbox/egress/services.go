package egress

import (
	"loopsh/sandbox/egress/internal/github"
	"loopsh/sandbox/egress/internal/gitremote"
	"loopsh/sandbox/egress/internal/registry"
	"loopsh/sandbox/egress/internal/service"
)

// serviceMakers are in the order in which services get a request. One returns nil if the grant has nothing for it.
var serviceMakers = []func(*service.Line) (service.Service, error){
	gitremote.New,
	github.New,
	registry.New, // last, since it claims any origin
}
