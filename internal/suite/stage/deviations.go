package stage

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// prober looks for deviations on one connection. After an error it sends nothing more.
type prober struct {
	target *target.Target
	facts  Facts
	ctx    context.Context
	conn   *wire.Conn
	key    string
	lines  []string // what the current probe has sent
	err    error
}

func (st *Stage) probeDeviations(ctx context.Context) error {
	d := st.Facts.Deviations
	c, err := st.Pool.Borrow(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	p := &prober{target: st.Target, facts: st.Facts, ctx: ctx, conn: c, key: st.Facts.Prefix + "deviation"}
	for _, probe := range []func(){p.setOptions, p.rounding, p.errors, p.statuses, p.nulls, p.dbSize, p.databases} {
		p.lines = nil
		probe()
		p.do("DEL", p.key)
	}
	d.Probed = p.err == nil
	return p.err
}

// do reports whether the reply says anything about the server's ways.
func (p *prober) do(args ...string) (reply resp.Value, telling bool) {
	if p.err != nil || p.target.Rules.Permits(args) != nil {
		return reply, false
	}
	p.lines = append(p.lines, judge.ShowCommand(args))
	reply, p.err = p.conn.Do(p.ctx, args...)
	return reply, p.err == nil && !judge.LacksCommand(reply) && judge.SetupProblem(args[0], reply, false) == nil
}

// conclude takes the reply to the last command.
func (p *prober) conclude(id string, differs bool, expected string, reply resp.Value) {
	if !differs {
		p.facts.Deviations.RuleOut(id)
		return
	}
	p.facts.Deviations.Found(id, p.mismatch(expected, reply))
}

func (p *prober) mismatch(expected string, reply resp.Value) results.Mismatch {
	return results.Mismatch{Step: p.lines[len(p.lines)-1], Expected: expected, Got: verdict.Clip(casefile.Exactly(reply).String()), Commands: slices.Clone(p.lines)}
}

// setOptions finds a server that takes a plain SET, and refuses one of its options.
func (p *prober) setOptions() {
	if plain, _ := p.do("SET", p.key, "v"); plain.Err() != nil {
		return
	}
	later := time.Now().Add(24 * time.Hour)
	for _, option := range [][]string{
		{"EX", "100000"}, {"PX", "100000"}, {"EXAT", strconv.FormatInt(later.Unix(), 10)}, {"PXAT", strconv.FormatInt(later.UnixMilli(), 10)},
		{"KEEPTTL"}, {"GET"}, {"NX"}, {"XX"},
	} {
		p.lines = nil
		if reply, telling := p.do(append([]string{"SET", p.key, "v"}, option...)...); telling || judge.LacksCommand(reply) {
			p.conclude(deviation.Missing("SET "+option[0]), reply.Err() != nil, "anything but an error", reply)
		}
	}
}

func (p *prober) errors() {
	p.do("SET", p.key, "v")
	for _, refused := range []struct {
		class string
		args  []string
	}{
		{"WRONGTYPE", []string{"RPUSH", p.key, "x"}},
		{"ERR", []string{"INCR", p.key}},
	} {
		if reply, telling := p.do(refused.args...); telling && reply.Err() != nil {
			p.conclude(deviation.ErrorPrefix, resp.ErrorClass(reply.Err()) != refused.class, "error "+refused.class, reply)
		}
	}
}

func (p *prober) statuses() {
	if reply, telling := p.do("SET", p.key, "v"); telling {
		p.conclude(deviation.StatusForString, reply.Kind == resp.Bulk && reply.Text == "OK", "OK", reply)
	}
	if reply, telling := p.do("GET", p.key); telling {
		p.conclude(deviation.StatusForString, reply.Kind == resp.Simple && reply.Text == "v", `"v"`, reply)
	}
	if reply, telling := p.do("TYPE", p.key); telling {
		p.conclude(deviation.StatusForString, reply.Kind == resp.Bulk && reply.Text == "string", "string", reply)
	}
}

func (p *prober) nulls() {
	if reply, telling := p.do("GET", p.key); telling {
		p.conclude(deviation.KindOfNull, reply.Nil && reply.Kind != resp.Bulk, "nil-bulk", reply)
	}
	if reply, telling := p.do("WATCH", p.key); !telling || reply.Err() != nil {
		return
	}
	p.do("SET", p.key, "v")
	if reply, telling := p.do("MULTI"); !telling || reply.Err() != nil {
		return
	}
	p.do("GET", p.key)
	if reply, telling := p.do("EXEC"); telling {
		p.conclude(deviation.KindOfNull, reply.Nil && reply.Kind != resp.Array, "nil-array", reply)
	}
}

// dbSize needs the whole server, as every case with DBSIZE does.
func (p *prober) dbSize() {
	if !p.target.Rules.Can(safety.UseWholeServer) {
		return
	}
	before, _ := p.do("DBSIZE")
	p.do("SET", p.key, "v")
	if after, telling := p.do("DBSIZE"); telling && after.Kind == resp.Integer {
		p.conclude(deviation.LazyDBSize, after.Int == before.Int, strconv.FormatInt(before.Int+1, 10), after)
	}
}

// databases also finds a server that takes SELECT and stays where it is.
func (p *prober) databases() {
	p.do("SET", p.key, "v")
	reply, _ := p.do("SELECT", strconv.Itoa(p.facts.OtherDB))
	if reply.Err() != nil {
		p.conclude(deviation.OneDatabase, resp.ErrorClass(reply.Err()) != "NOPERM", "OK", reply)
		return
	}
	if reply, telling := p.do("GET", p.key); telling {
		p.conclude(deviation.OneDatabase, reply.Text == "v", "nil", reply)
	}
	p.do("SELECT", strconv.Itoa(p.target.DB()))
}

// probeWaiting finds out whether pasted commands can wait with BLPOP. The list is not empty, so nothing blocks.
func (st *Stage) probeWaiting(ctx context.Context, c *wire.Conn) (bool, error) {
	p := &prober{target: st.Target, facts: st.Facts, ctx: ctx, conn: c, key: st.Facts.Prefix + "wait"}
	if pushed, _ := p.do("RPUSH", p.key, "x"); pushed.Int != 1 {
		return false, p.err
	}
	popped, _ := p.do("BLPOP", p.key, "0.01")
	p.do("DEL", p.key)
	return len(popped.Elems) == 2, p.err
}
