package reference

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
)

// stringOptions are the options of SET, GETEX and MSETEX. An option may be
// repeated, and then the last counts, but no two of a group may be mixed.
type stringOptions struct {
	condition string // nx, xx, or a comparison
	operand   []byte
	lifetime  string // keepttl, persist, or a unit
	time      []byte
	get       bool
}

// parseStringOptions accepts the units and the other options named.
func parseStringOptions(args [][]byte, allowed ...string) (o stringOptions, err error) {
	for i := 0; i < len(args); i++ {
		option := keyword(args[i])
		_, isUnit := unitOption(option)
		if !isUnit && !slices.Contains(allowed, option) {
			return o, errSyntax
		}
		if option == "get" {
			o.get = true
			continue
		}
		group, value := &o.condition, &o.operand
		if isUnit || option == "keepttl" || option == "persist" {
			group, value = &o.lifetime, &o.time
		}
		if *group != "" && *group != option {
			return o, errSyntax
		}
		if *group = option; isUnit || isComparison(option) {
			if i++; i == len(args) {
				return o, errSyntax
			}
			*value = args[i]
		}
	}
	return o, nil
}

// deadline returns 0 if the options give none.
func (o *stringOptions) deadline(c *Session) (int64, error) {
	unit, ok := unitOption(o.lifetime)
	if !ok {
		return 0, nil
	}
	return c.parseDeadline(o.time, unit, 1)
}

// permits applies the condition to what a key holds now.
func (o *stringOptions) permits(c *Session, key []byte, old *object) (bool, error) {
	switch {
	case o.condition == "":
		return true, nil
	case old == nil:
		return o.condition == "nx" || o.condition == "ifne" || o.condition == "ifdne", nil
	case !isComparison(o.condition):
		return o.condition == "xx", nil
	}
	_, text, err := asString(c.read(key))
	if err != nil {
		return false, err
	}
	return compare(o.condition, text, o.operand)
}

func isComparison(option string) bool {
	return option == "ifeq" || option == "ifne" || option == "ifdeq" || option == "ifdne"
}

// compare tests a value, or its digest, for being equal or unequal to operand.
func compare(comparison string, text, operand []byte) (bool, error) {
	if comparison == "ifeq" || comparison == "ifne" {
		return bytes.Equal(text, operand) == (comparison == "ifeq"), nil
	}
	digest := digestOf(text)
	if len(operand) != len(digest) {
		return false, errorf("must be exactly 16 hexadecimal characters")
	}
	return (digest == keyword(operand)) == (comparison == "ifdeq"), nil
}

func digestOf(text []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(text)) }
