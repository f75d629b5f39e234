package simulate

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/redis/commands"
)

// Any command of the table, with any words that its arity allows, on keys of any type.
func TestNoCaptureUpsetsAnyPolicy(t *testing.T) {
	t.Parallel()
	vocabulary := strings.Fields(`a b c d 0 1 2 3 -1 -9223372036854775808 9223372036854775807 1.5 nan (1 [a - + * > $ ~ 1-1
		LEFT RIGHT MIN MAX COUNT BLOCK STREAMS GROUP CREATE MKSTREAM MAXLEN MINID NX XX EX PXAT WEIGHTS AFTER GET KEEPTTL`)
	rows := commands.All()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lines [][]string
		for range 20_000 {
			row := rows[random.IntN(len(rows))]
			words, length := strings.Split(row.Name, "|"), max(row.Arity, -row.Arity)
			if row.Arity < 0 {
				length += random.IntN(5)
			}
			for len(words) < length {
				words = append(words, vocabulary[random.IntN([]int{8, len(vocabulary)}[random.IntN(2)])])
			}
			if len(words) > 1 && row.Keys.First == 1 {
				words[1] = row.Group + strconv.Itoa(random.IntN(6))
			}
			if row.Arity != 0 && commands.Find(words) == row {
				lines = append(lines, words)
			}
		}
		s := simulate(t, Config{Open: textTrace(captureOf(lines)), Limits: []model.Limit{{Keys: 3}, {Keys: 40}}, Seed: seed})
		for _, p := range s.Points {
			if *p.ResidentKeys > *p.MaxKeys && p.Policy != "noeviction" && !strings.HasPrefix(p.Policy, "volatile") || p.Hits == 0 {
				t.Errorf("seed %d: %s keeps %d keys of %d, with %d hits", seed, p.Policy, *p.ResidentKeys, *p.MaxKeys, p.Hits)
			}
		}
	}
}
