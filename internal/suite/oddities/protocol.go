package oddities

import (
	"cmp"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

func init() {
	register(
		Switch{Name: "ttl-whole-seconds", Summary: "TTL is the deadline's second minus the present second.", TurnOn: handling(countWholeSeconds)},
		Switch{Name: "ttl-truncates", Summary: "TTL is rounded down.", TurnOn: handling(roundTTLDown)},
		Switch{Name: "ttl-rounds-up", Summary: "TTL is rounded up.", TurnOn: handling(roundTTLUp)},
		Switch{Name: "no-pipelining", Summary: "Only the first command of a pipeline is run and answered.", TurnOn: handling(ignorePipelined)},
		Switch{Name: "closes-after-error", Summary: "The connection is closed after any error reply.", TurnOn: handling(closeAfterError)},
		Switch{Name: "refuses-info", Summary: "INFO gets an error.", TurnOn: handling(refuseInfo)},
		Switch{Name: "one-error", Kind: Special, Summary: "Every error of the class ERR is `ERR no`.", TurnOn: handling(sayOnlyNo)},
		Switch{Name: "not-found", Summary: "An unknown command gets the value as its error, or as a status after a +, or else `ERR command not found`.", TurnOn: rewordUnknown},
	)
}

func countWholeSeconds(r *Request) {
	answerTTL(r, func(ms int64) int64 { return ms/1000 + (ms%1000+time.Now().UnixMilli()%1000)/1000 })
}

func roundTTLDown(r *Request) {
	answerTTL(r, func(ms int64) int64 { return ms / 1000 })
}

func roundTTLUp(r *Request) {
	answerTTL(r, func(ms int64) int64 { return ms/1000 + min(ms%1000, 1) })
}

func answerTTL(r *Request, inSeconds func(ms int64) int64) {
	if !r.Is("TTL") || len(r.Args) != 2 {
		return
	}
	r.Args[0] = "PTTL"
	r.OnReply(func(reply resp.Value) resp.Value {
		if reply.Int > 0 {
			reply.Int = inSeconds(reply.Int)
		}
		return reply
	})
}

// ignorePipelined spares a replica's handshake, so that the server can have replicas.
func ignorePipelined(r *Request) {
	if r.Pipelined && !r.Is("REPLCONF") {
		r.Ignore()
	}
}

func closeAfterError(r *Request) {
	r.OnReply(func(reply resp.Value) resp.Value {
		if reply.Err() != nil {
			r.HangUp()
		}
		return reply
	})
}

func refuseInfo(r *Request) {
	if r.Is("INFO") {
		r.Refuse("ERR this listener has nothing to tell")
	}
}

func sayOnlyNo(r *Request) {
	r.OnReply(func(reply resp.Value) resp.Value {
		if resp.ErrorClass(reply.Err()) == "ERR" {
			reply.Text = "ERR no"
		}
		return reply
	})
}

// rewordUnknown goes before every other handler, so that it sees the errors of the commands that they take away.
func rewordUnknown(s *Server, wording string) error {
	s.handlers = append([]func(*Request){func(r *Request) {
		r.OnReply(func(reply resp.Value) resp.Value {
			if reply.Err() != nil && strings.HasPrefix(reply.Text, "ERR unknown command") {
				reply.Text = strings.ReplaceAll(cmp.Or(wording, "ERR command not found"), "NAME", r.name)
				if text, isStatus := strings.CutPrefix(reply.Text, "+"); isStatus {
					return resp.Value{Kind: resp.Simple, Text: text}
				}
			}
			return reply
		})
	}}, s.handlers...)
	return nil
}
