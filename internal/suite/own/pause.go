package own

import (
	"errors"

	"github.com/evictbench/evictbench/internal/suite/verdict"
)

func (g *group) pause(on *server) (err error) {
	g.s.Trail.Remark("pause %s with kill -STOP", on.Name)
	if on.freeze == nil {
		on.freeze, err = on.target.Program.Freeze(g.s.Context())
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return verdict.Skipf("a server cannot be paused here: %v", err)
	}
	g.s.Clock.Observe(nil)
	return err
}

// resume ends the attempt if the server has gone on working, since the case then has not done what it says.
func (g *group) resume(on *server) error {
	freeze := on.freeze
	on.freeze = nil
	if freeze != nil && !freeze.Thaw(g.s.Context()) {
		return verdict.Inconclusivef("the %s answered while it was to be paused, so it did not lag", on.Name)
	}
	return nil
}
