package wire

import (
	"context"
	"fmt"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// unknownError is what a server says to a command that it lacks, if Redis's words are not among those.
type unknownError struct {
	// text is in lower case, and has noSuchCommand where the server repeats the name.
	text string
	// goesOn says that more may follow the text, such as the arguments.
	goesOn bool
	// listed is set if the server says the same of other mistakes. It has the names in the server's own table.
	listed map[string]bool
}

func (u *unknownError) fits(name string, reply resp.Value) bool {
	name = strings.ToLower(name)
	rest, begins := strings.CutPrefix(strings.ToLower(reply.Text), strings.ReplaceAll(u.text, noSuchCommand, name))
	return reply.Err() != nil && begins && (rest == "" || u.goesOn) && !u.listed[name]
}

// inRedisWords lets a missing command be recognised in the same way on every server.
func (w *Ways) inRedisWords(args []string, reply resp.Value) resp.Value {
	if unknown := w.unknown.Load(); unknown != nil && unknown.fits(args[0], reply) {
		return *droppedReply(args, reply.Text)
	}
	return reply
}

// learnUnknownError sends two names that cannot exist, and keeps what the replies have in common.
func (c *Conn) learnUnknownError(ctx context.Context, key string) error {
	var texts []string
	for _, args := range [][]string{{noSuchCommand}, {"NORTHISONE", key}} {
		reply, err := c.Do(ctx, args...)
		if err != nil || reply.Err() == nil {
			return err
		}
		texts = append(texts, strings.ReplaceAll(strings.ToLower(reply.Text), strings.ToLower(args[0]), noSuchCommand))
	}
	if strings.HasPrefix(texts[0], "err unknown command") {
		return nil
	}
	unknown := &unknownError{text: commonStart(texts[0], texts[1]), goesOn: texts[0] != texts[1]}
	for _, mistake := range [][]string{{"GET"}, {"SET", key, "v", "PX", "x"}, {"SET", key, "v", "NOSUCHOPTION"}} {
		reply, err := c.Do(ctx, mistake...)
		if err != nil {
			return err
		}
		if !unknown.fits(mistake[0], reply) {
			continue
		}
		if unknown.listed, err = c.listedCommands(ctx); !unknown.listed["get"] {
			return err // nothing tells a missing command from a mistake
		}
	}
	c.dialer.Ways.unknown.Store(unknown)
	return nil
}

func (c *Conn) listedCommands(ctx context.Context) (map[string]bool, error) {
	table, err := c.Do(ctx, "COMMAND")
	if err != nil {
		return nil, fmt.Errorf("asking for its commands: %w", err)
	}
	names := map[string]bool{}
	for _, row := range table.Elems {
		if len(row.Elems) > 0 {
			names[strings.ToLower(row.Elems[0].Text)] = true
		}
	}
	return names, nil
}

func commonStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
