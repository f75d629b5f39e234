package oddities

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

func init() {
	register(
		Switch{Name: "persist-keeps-ttl", Kind: Fault, Summary: "PERSIST leaves the deadline.", CaughtBy: "persist/removes-the-deadline", TurnOn: handling(func(r *Request) {
			if r.Is("PERSIST") {
				r.Args[0] = "EXISTS"
			}
		})},
		Switch{Name: "zero-ttl-lingers", Kind: Special, Summary: "EXISTS finds any key if no round trip has passed since the command before.", TurnOn: handling(func(r *Request) {
			if r.Is("EXISTS") && r.Pipelined {
				r.Answer(resp.Value{Kind: resp.Integer, Int: 1})
			}
		})},
		Switch{Name: "set-keeps-ttl", Kind: Fault, Summary: "A plain SET keeps the deadline.", CaughtBy: "clears/set", TurnOn: handling(func(r *Request) {
			if r.Is("SET") && len(r.Args) == 3 {
				r.Args = append(r.Args, "KEEPTTL")
			}
		})},
		Switch{Name: "keepttl-is-ignored", Kind: Fault, Summary: "SET with KEEPTTL clears the deadline.", CaughtBy: "set/keepttl/keeps", TurnOn: handling(func(r *Request) {
			if r.Is("SET") && len(r.Args) > 3 {
				r.Args = slices.DeleteFunc(r.Args, func(word string) bool { return strings.EqualFold(word, "KEEPTTL") })
			}
		})},
	)
}
