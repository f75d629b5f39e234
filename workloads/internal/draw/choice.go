package draw

import "math/bits"

// Choice picks an index by weight in constant time, by Walker's alias method.
type Choice []column

type column struct {
	keep  uint64 // the chance of the column's own index, out of 1<<53
	alias int
}

// NewChoice takes weights that are not negative and not all zero.
func NewChoice(weights []float64) Choice {
	total, heaviest := 0.0, 0
	for i, weight := range weights {
		total += weight
		if weight > weights[heaviest] {
			heaviest = i
		}
	}
	heights := make([]float64, len(weights))
	var short, tall []int
	for i, weight := range weights {
		heights[i] = weight / total * float64(len(weights))
		if heights[i] < 1 {
			short = append(short, i)
		} else {
			tall = append(tall, i)
		}
	}
	choice := make(Choice, len(weights))
	for len(short) > 0 {
		low, high := short[0], heaviest // rounding can use up the tall columns early
		short = short[1:]
		if len(tall) > 0 {
			high = tall[0]
			heights[high] -= 1 - heights[low]
			if heights[high] < 1 {
				short, tall = append(short, high), tall[1:]
			}
		}
		choice[low] = column{keep: uint64(heights[low] * (1 << 53)), alias: high}
	}
	for _, i := range tall {
		choice[i] = column{alias: i}
	}
	return choice
}

// Pick returns an index.
func (c Choice) Pick(r *Rand) int {
	i, fraction := bits.Mul64(r.Uint64(), uint64(len(c)))
	picked := c[i].alias
	if fraction>>11 < c[i].keep {
		picked = int(i)
	}
	return picked
}

// OnlyPicks reports whether no other index has a chance.
func (c Choice) OnlyPicks(index int) bool {
	for i, column := range c {
		if column.alias != index || column.keep > 0 && i != index {
			return false
		}
	}
	return true
}
