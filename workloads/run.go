package workloads

import "slices"

// AppendRun draws a generator's next call into first, and appends it in RESP. So it does with the calls
// that follow, up to most in all, while they have the same command and a reply is all that is needed
// to account for them. It returns their number.
func (e *Encoder) AppendRun(dst []byte, g *Generator, first *Call, most int) ([]byte, int) {
	g.NextInto(first)
	dst = e.AppendFrom(dst, first)
	f, count := &e.forms[first.Command], 1
	if most == 1 || !f.formsRuns() {
		return dst, 1
	}
	if p := f.planFor(first); p.whole != nil && f.group.alike {
		dst, count = f.appendWholeRun(dst, g, p, most-1)
		return dst, 1 + count
	}
	for call := *first; count < most && g.nextIs(first.Command); count++ {
		g.NextInto(&call)
		dst = e.AppendFrom(dst, &call)
	}
	return dst, count
}

// formsRuns rules out a call that may be needed again, for its fill or after NOSCRIPT, and one with several replies.
func (c *command) formsRuns() bool {
	return !c.fill && c.script == nil && c.parts == nil && !c.group.pattern.followsWrites()
}

func (g *Generator) nextIs(command int) bool {
	ahead := g.rand
	return g.w.mix.Pick(&ahead) == command
}

// appendWholeRun appends up to most further calls of a run in which only the key varies, and returns their number.
func (f *form) appendWholeRun(dst []byte, g *Generator, p *plan, most int) (_ []byte, count int) {
	var room [64]uint64
	for count < most {
		asked := min(most-count, len(room))
		keys := g.keysOfRun(f.command, room[:asked])
		dst, count = p.appendWhole(dst, keys, f.digits), count+len(keys)
		if len(keys) < asked {
			break
		}
	}
	return dst, count
}

// keysOfRun draws as NextInto does, until keys is full or another command is next.
func (g *Generator) keysOfRun(c *command, keys []uint64) []uint64 {
	at, p, mix, count := &g.cursors[c.group.index], &c.group.pattern, g.w.mix, 0
	sure := mix.OnlyPicks(c.index)
	for ; count < len(keys); count++ {
		r := g.rand
		if sure {
			r.Uint64()
		} else if mix.Pick(&r) != c.index {
			break
		}
		if p.kind == uniform {
			keys[count] = r.Below(p.keys)
		} else {
			keys[count] = p.at(&r, (at.requests+uint64(count))*g.lanes+g.lane)
		}
		r.Uint64() // the call's own state, which this command has no use for
		g.rand = r
	}
	at.requests += uint64(count)
	return keys[:count]
}

// appendWhole copies the command in a few large moves, and then writes in each key.
func (p *plan) appendWhole(dst []byte, keys []uint64, digits int) []byte {
	start, size := len(dst), len(p.whole)
	dst = slices.Grow(dst, len(keys)*size)[:start+len(keys)*size]
	run := dst[start:]
	for done := copy(run, p.whole); done < len(run); {
		done += copy(run[done:], run[:done])
	}
	end := size - len(p.tail)
	for _, key := range keys {
		putDigits(run[end-digits:end], key)
		end += size
	}
	return dst
}
