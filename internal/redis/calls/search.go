package calls

import (
	"slices"
	"strings"
)

// mostMakers bounds how many commands are tried for a value that another may need.
const mostMakers = 12

// Guess returns a call for each form of a command that the server takes, or why there is none.
// Its keys hold a value of the table, or what one of the others makes, as BF.ADD does for BF.EXISTS.
func (s Scratch) Guess(u Unknown, others []Unknown) (taken []Call, refusal string, err error) {
	values, err := s.products(u, others)
	if err != nil {
		return nil, "", err
	}
	kin := slices.DeleteFunc(Values(), func(v Value) bool { return family(v.steps[0][0]) != family(u.Name) })
	values = slices.Concat(kin, values, Values(), []Value{{}}) // the last for a command that only makes keys
	for _, form := range u.guesses() {
		c, found, err := s.best(form, values)
		if err != nil {
			return nil, "", err
		}
		if found {
			taken = append(taken, c)
		}
	}
	if len(taken) == 0 {
		refusal = "the server took none of the arguments that bench guessed"
	}
	return taken, refusal, nil
}

// best prefers a call whose reply shows that it found its keys.
func (s Scratch) best(form []Call, values []Value) (best Call, found bool, err error) {
	for _, bare := range form {
		onMissing, _, err := s.try(bare)
		if err != nil {
			return best, false, err
		}
		for _, value := range values {
			c := bare.holding(value)
			reply, refusal, err := s.try(c)
			switch {
			case err != nil:
				return best, false, err
			case refusal == "" && !AnyOrder.Agree(reply, onMissing):
				return c, true, nil
			case refusal == "" && !found:
				best, found = c, true
			}
		}
	}
	return best, found, nil
}

// products are the values that the writes of a command's family make of a missing key.
func (s Scratch) products(u Unknown, others []Unknown) (values []Value, err error) {
	makers := slices.DeleteFunc(slices.Clone(others), func(other Unknown) bool { return !other.Has("write") || family(other.Name) != family(u.Name) })
	for _, maker := range makers[:min(len(makers), mostMakers)] {
		for _, c := range maker.guesses()[0] {
			makes, err := s.makesKey(c)
			if err != nil {
				return nil, err
			}
			if makes {
				values = append(values, Value{c.Command, [][]string{c.Words}})
				break
			}
		}
	}
	// A value that has members tells more than one that was only reserved.
	slices.SortStableFunc(values, func(a, b Value) int { return strings.Count(b.Name, "ADD") - strings.Count(a.Name, "ADD") })
	return values, nil
}

func (s Scratch) makesKey(c Call) (bool, error) {
	if len(c.Keys) != 1 {
		return false, nil
	}
	names := s.begin(c)
	reply, err := s.Ask(c.With(names)...)
	if err != nil {
		return false, &Unanswered{c.Command, [][]string{c.With(names)}, err}
	}
	deleted, err := s.Ask("DEL", names[0])
	return reply.Err() == nil && deleted.Int == 1, err
}

// family is what stands before the dot, as in BF.ADD, or else the first two letters, as in SIADD.
func family(name string) string {
	if module, _, found := strings.Cut(name, "."); found {
		return module
	}
	return name[:min(len(name), 2)]
}
