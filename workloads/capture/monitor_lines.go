package capture

import (
	"io"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/workloads"
)

// passOn gives VisitLine the command that has been parsed, whole.
func (m *monitorReader) passOn() error {
	if m.Requests > 0 && m.passed >= m.Requests && !m.inScript {
		return io.EOF
	}
	line := &m.passing
	*line = workloads.Line{Time: m.now, Stamp: time.Unix(0, m.stamp), Client: m.client, InScript: m.inScript, DB: m.db, Words: make([]string, len(m.words))}
	for i := 1; i < len(m.words); i++ {
		m.scratch = m.appendDecoded(m.scratch[:0], i, m.sizes[i])
		line.Words[i] = string(m.scratch)
	}
	line.Words[0] = m.verbs.named(m.words[0]).name
	if row := commands.Find(line.Words); row != nil && !row.Takes(len(line.Words)) {
		return m.otherLine(m.line)
	}
	if m.Started = true; !m.inScript {
		m.passed++
	}
	return m.VisitLine(line)
}
