package scene

import (
	"errors"
	"sync"
)

// cast is a barrier for the scenarios of one stage, which they may leave at any time.
type cast struct {
	mu      sync.Mutex
	members int
	meeting *meeting
}

type meeting struct {
	action  func() error
	waiting int
	over    chan struct{}
	err     error
}

func newCast(members int) *cast { return &cast{members: members} }

func (c *cast) meet(action func() error) error {
	c.mu.Lock()
	if c.meeting == nil {
		c.meeting = &meeting{action: action, over: make(chan struct{})}
	}
	current := c.meeting
	current.waiting++
	c.holdMeeting()
	c.mu.Unlock()
	<-current.over
	return current.err
}

func (c *cast) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members--
	c.holdMeeting()
}

func (c *cast) holdMeeting() {
	current := c.meeting
	if current == nil || current.waiting < c.members {
		return
	}
	c.meeting = nil
	if stop := catch(func() { current.err = current.action() }); stop != nil {
		current.err = errors.New(stop.Reason)
	}
	close(current.over)
}
