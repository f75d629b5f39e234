package process

import (
	"context"
	"path/filepath"
	"regexp"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// refusesPingWhileLoading are asked nothing more, since each new command adds to the memory that a run measures.
var refusesPingWhileLoading = regexp.MustCompile(`^(redis|valkey)-(server|sentinel)`)

// connect logs in, since NOAUTH would hide any other reply. Opening the target explains a failure of that.
func (g *Program) connect(ctx context.Context) (*wire.Conn, error) {
	c, err := g.Dialer.Connect(ctx, g.Dialer.NamedAddr)
	if err == nil {
		_ = c.Authenticate(ctx, g.Dialer.Login)
	}
	return c, err
}

func (g *Program) listens(ctx context.Context) bool {
	c, err := g.Dialer.Connect(ctx, g.Dialer.NamedAddr)
	if err == nil {
		c.Close()
	}
	return err == nil
}

// hasLoaded does not go by PING alone: KeyDB answers that while it loads.
func (g *Program) hasLoaded(ctx context.Context) bool {
	questions := [][]string{{"DBSIZE"}, {"GET", "evictbench"}}
	if refusesPingWhileLoading.MatchString(filepath.Base(g.Words[0])) {
		questions = [][]string{{"PING"}}
	}
	for _, args := range questions {
		c, err := g.connect(ctx)
		if err != nil {
			return false
		}
		_, err = c.Call(ctx, args...)
		c.Close()
		if loading := resp.ErrorClass(err) == "LOADING"; loading || !resp.IsServerError(err) {
			return !loading
		}
	}
	return true
}
