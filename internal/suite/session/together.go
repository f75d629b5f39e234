package session

import "github.com/evictbench/evictbench/internal/redis/resp"

// Together sends commands in one write, and returns their replies. None may change the state of its connection.
func (cs *Clients) Together(index int, requests [][]string) (replies []resp.Value, err error) {
	c, err := cs.conn(index)
	if err != nil {
		return nil, err
	}
	for _, args := range requests {
		cs.trail.noteDatabases(args)
	}
	err = cs.watch.during(cs.ctx, cs.trail, requests, func() (err error) {
		replies, err = c.Pipeline(cs.ctx, len(requests), len(requests), func(i int) []string { return requests[i] })
		return err
	})
	if err != nil {
		err = cs.explain(requests[0], err)
	}
	return replies, err
}
