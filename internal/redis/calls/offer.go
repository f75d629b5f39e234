package calls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// MostUnknown bounds how many commands that only the server knows are guessed at.
const MostUnknown = 1000

// An Omission is a command that names a key and has no call.
type Omission struct{ Command, Reason string }

// Unknown is a command that names a key, and that only the server knows.
type Unknown struct {
	commands.Listed
	docs resp.Value
}

// Menu is what a server says of its commands.
type Menu struct {
	listing map[string]commands.Listed // empty if it has no table
	// Unknown are those whose calls may be guessed, by name.
	Unknown []Unknown
	LeftOut []Omission
}

// ReadMenu only sends COMMAND and COMMAND DOCS. Unless it may guess, it leaves out all that our table lacks.
func ReadMenu(ask Ask, mayGuess bool) (m Menu, err error) {
	reply, err := ask("COMMAND")
	if err != nil {
		return m, err
	}
	m.listing = commands.ReadListing(reply)
	slugs := map[string]bool{}
	for _, name := range Commands() {
		slugs[Slug(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(m.listing)) {
		u := Unknown{Listed: m.listing[name]}
		if !u.NamesKey() || len(Of(name)) > 0 {
			continue
		}
		reason := LeftOut(name)
		switch {
		case reason != "":
		case !mayGuess:
			reason = "bench does not know it, and guesses at its arguments only on a dedicated server"
		case slugs[Slug(name)]:
			reason = "its name is too like another's"
		case len(m.Unknown) == MostUnknown:
			reason = fmt.Sprintf("the server has over %d commands that bench does not know", MostUnknown)
		default:
			if reply, err = ask("COMMAND", "DOCS", name); err != nil {
				return m, err
			}
			if len(reply.Elems) == 2 {
				u.docs = reply.Elems[1]
			}
			reason = u.unsafe()
		}
		if reason == "" {
			m.Unknown, slugs[Slug(name)] = append(m.Unknown, u), true
		} else {
			m.LeftOut = append(m.LeftOut, Omission{name, reason})
		}
	}
	return m, nil
}

// Lists reports whether the server's table has a command. An older table has OBJECT for OBJECT|FREQ.
func (m Menu) Lists(command string) bool {
	parent, _, _ := strings.Cut(command, "|")
	return m.listing[command].Name != "" || m.listing[parent].Name != "" && !m.listing[parent].HasSubcommands
}

// lacks is false for a server with no table, or with one that lacks so much that it cannot be whole.
func (m Menu) lacks(command string) bool {
	return m.Lists("GET") && m.Lists("DEL") && !m.Lists(command)
}

// Offer is what can be tried on one server.
type Offer struct {
	// Calls are those that it took, the table's first.
	Calls []Call
	// LeftOut are the commands that it may have, and of which it took no call.
	LeftOut []Omission
}

// For returns the calls of a server: those of our table that it takes, and guesses for the commands that only it
// knows. It tries each, on keys that start with the Scratch's prefix, and deletes those. A trial may crash the server:
// after an Unanswered, start it again, and add that Command to those to avoid.
func For(s Scratch, mayGuess bool, avoid ...string) (offer Offer, err error) {
	menu, err := ReadMenu(s.Ask, mayGuess)
	if err != nil {
		return offer, err
	}
	offer.LeftOut = menu.LeftOut
	for _, command := range avoid {
		offer.LeftOut = append(offer.LeftOut, Omission{command, "the server gave no reply to it"})
	}
	menu.Unknown = slices.DeleteFunc(menu.Unknown, func(u Unknown) bool { return slices.Contains(avoid, u.Name) })
	add := func(command string, taken []Call, refusal string) {
		if offer.Calls = append(offer.Calls, taken...); len(taken) == 0 {
			offer.LeftOut = append(offer.LeftOut, Omission{command, refusal})
		}
	}
	for _, command := range Commands() {
		if slices.Contains(avoid, command) {
			continue
		}
		taken, refusal, err := s.Taken(Of(command))
		if err != nil {
			return offer, err
		}
		if len(taken) > 0 || !menu.lacks(command) { // a server's table may be a copy of another's, so it is asked all the same
			add(command, taken, refusal)
		}
	}
	for _, u := range menu.Unknown {
		taken, refusal, err := s.Guess(u, menu.Unknown)
		if err != nil {
			return offer, err
		}
		add(u.Name, taken, refusal)
	}
	return offer, nil
}

// Unanswered is a trial that got no reply.
type Unanswered struct {
	Command string
	// Requests led to it. The last is the one without a reply.
	Requests [][]string
	Err      error
}

func (u *Unanswered) Error() string {
	return fmt.Sprintf("%s: %v", resp.JoinWords(u.Requests[len(u.Requests)-1]), u.Err)
}

func (u *Unanswered) Unwrap() error { return u.Err }

// Scratch is where calls are tried.
type Scratch struct {
	Ask Ask
	// Prefix starts the names of its keys. It has a hash tag, where that matters.
	Prefix string
	// OtherDB is the number of a second database, or empty. MOVE leaves its key there.
	OtherDB string
	// Begin, unless nil, is told before each trial.
	Begin func()
}

// Names returns a name for each key of a call.
func (s Scratch) Names(c Call) (names []string) {
	for i := range c.Keys {
		names = append(names, s.Prefix+strconv.Itoa(i))
	}
	return names
}

// Taken returns the calls that the server takes, and why it refused the first of the others.
func (s Scratch) Taken(all []Call) (taken []Call, refusal string, err error) {
	for _, c := range all {
		if place := slices.Index(c.Words, OtherDB); place >= 0 {
			if s.OtherDB == "" {
				refusal = "it needs a second database"
				continue
			}
			c.Words = slices.Clone(c.Words)
			c.Words[place] = s.OtherDB
		}
		_, refused, err := s.try(c)
		if err != nil {
			return nil, "", err
		}
		if refusal = cmp.Or(refusal, refused); refused == "" {
			taken = append(taken, c)
		}
	}
	return taken, refusal, nil
}

func (s Scratch) begin(c Call) (names []string) {
	if s.Begin != nil {
		s.Begin()
	}
	return s.Names(c)
}

// try makes the call's keys, sends it, and deletes them.
func (s Scratch) try(c Call) (reply resp.Value, refusal string, err error) {
	names := s.begin(c)
	requests := append(c.Prepare(names), c.With(names))
	for i, words := range requests {
		if reply, err = s.Ask(words...); err != nil {
			return reply, "", &Unanswered{c.Command, requests[:i+1], err}
		}
		if reply.Err() != nil && (i < len(requests)-1 || !c.MayFail) {
			refusal = fmt.Sprintf("the server answers %s with %s", words[0], strings.ReplaceAll(reply.String(), s.Prefix, "k"))
			break
		}
	}
	return reply, refusal, s.delete(names)
}

func (s Scratch) delete(names []string) error {
	for _, name := range names {
		if _, err := s.Ask("DEL", name); err != nil {
			return err
		}
	}
	return nil
}
