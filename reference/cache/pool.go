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
// equals, the one that came first is better.
type pool struct {
	len   int
	items [poolSize]candidate
}

func (p *pool) offer(c candidate) {
	if p.len < poolSize {
		at := p.len
		for ; at > 0 && p.items[at-1].score >= c.score; at-- {
			p.items[at] = p.items[at-1]
		}
		p.items[at] = c
		p.len++
		return
	}
	if c.score <= p.items[0].score {
		return
	}
	at := 0
	for ; at < poolSize-1 && p.items[at+1].score < c.score; at++ {
		p.items[at] = p.items[at+1]
	}
	p.items[at] = c
}

func (p *pool) pop() candidate {
	p.len--
	return p.items[p.len]
}
