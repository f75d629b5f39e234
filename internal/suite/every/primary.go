package every

import (
	"slices"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
)

// primary is the target itself.
type primary struct{}

func (primary) write(_ *trial, do func() error) error { return do() }

func (primary) watch(*trial) error { return nil }

// send has the server count its expired keys before the call, and after a read that reclaims the key if the
// call has not. Redis runs one write's commands with nothing between them, so a rise is that key,
// unless the call has blocked.
func (primary) send(t *trial, words []string, doomed string) (reply resp.Value, unreclaimed bool, err error) {
	stats := []string{"INFO", "stats"}
	replies, err := t.together(1, stats, words, []string{"EXISTS", doomed}, stats)
	before, _ := serverinfo.Parse(replies[0].Text).Int("expired_keys")
	after, _ := serverinfo.Parse(replies[3].Text).Int("expired_keys")
	return replies[1], after > before && !slices.Contains(words, briefWait), err
}
