package cache

const poolSize = 16

// candidate keeps the score that its key had when sampled. A key that is read
// after that can still be evicted, as on a real server.
type candidate struct {
	score int64
	id    ID
	hash  uint32
}

// pool holds the best candidates seen so far, the very best last. Among
// equals, the one that came first is better. It is a ring, since most newcomers
// rank near the worst, and can then join without moving the others.
type pool struct {
	worst, len uint
	items      [poolSize]candidate
}

func (p *pool) at(i uint) *candidate { return &p.items[i%poolSize] }

func (p *pool) offer(c candidate) {
	if p.len < poolSize {
		p.worst--
		p.len++
	} else if c.score <= p.at(p.worst).score {
		return
	}
	i := p.worst
	for best := i + p.len - 1; i != best && p.at(i+1).score < c.score; i++ {
		*p.at(i) = *p.at(i + 1)
	}
	*p.at(i) = c
}

func (p *pool) pop() candidate {
	p.len--
	return *p.at(p.worst + p.len)
}
