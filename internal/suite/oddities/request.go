package oddities

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// Request is a client's command on its way to the backend.
type Request struct {
	// Args are what the backend will get.
	Args []string
	// Pipelined says that it came in one piece with an earlier command.
	Pipelined bool

	name             string // as the client gave it
	answer           *resp.Value
	ignored, hangsUp bool
	changes          []func(resp.Value) resp.Value
}

// Is reports whether the command has one of these names, which are in upper case.
func (r *Request) Is(names ...string) bool { return slices.Contains(names, strings.ToUpper(r.Args[0])) }

// Answer gives the reply in its turn, and keeps the command from the backend.
func (r *Request) Answer(reply resp.Value) { r.answer = &reply }

// Refuse is Answer with an error.
func (r *Request) Refuse(text string) { r.Answer(resp.Value{Kind: resp.Error, Text: text}) }

// Ignore neither runs the command nor answers it.
func (r *Request) Ignore() { r.ignored = true }

// OnReply has the reply pass through change. For a queued command, so does its part of the reply to EXEC.
func (r *Request) OnReply(change func(resp.Value) resp.Value) { r.changes = append(r.changes, change) }

// HangUp closes the connection after the reply.
func (r *Request) HangUp() { r.hangsUp = true }

func (r *Request) changed(reply resp.Value) resp.Value {
	for _, change := range slices.Backward(r.changes) {
		reply = change(reply)
	}
	return reply
}
