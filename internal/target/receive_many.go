package target

import (
	"context"

	"github.com/evictbench/evictbench/internal/resp"
)

// ReceiveMany is Receive for the next count replies, which share one timeout.
// For a long pipeline that is much cheaper than a timer a reply.
func (c *Conn) ReceiveMany(ctx context.Context, count int) ([]resp.Value, error) {
	if err := c.Flush(ctx); err != nil {
		return nil, err
	}
	replies := make([]resp.Value, count)
	err := c.within(ctx, c.target.Timeout(), func() (err error) {
		for i := 0; i < count && err == nil; i++ {
			replies[i], err = c.replies.Read()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return replies, nil
}
