package reference

import (
	"slices"
)

func xdel(c *Session, args [][]byte) error {
	o, s, err := as[stream](c.write(args[1]))
	if err != nil {
		return err
	}
	ids, err := parseStreamIDs(args[2:])
	if err != nil && o != nil {
		return err
	}
	before := s.count()
	for _, id := range ids {
		if entry := s.entry(id); entry.pairs != nil {
			i := s.position(id, false)
			s.entries = slices.Delete(s.entries, i, i+1)
			s.size.RemoveOldest() // whichever it was
		}
	}
	c.replyShortened(o, before-s.count(), "xdel")
	return nil
}

// xtrim takes only MAXLEN, as XADD does.
func xtrim(c *Session, args [][]byte) error {
	if keyword(args[2]) != "maxlen" {
		return errSyntax
	}
	length, rest, err := parseMaxLength(args[3:])
	if err != nil {
		return err
	}
	if len(rest) > 0 {
		return errSyntax
	}
	o, s, err := as[stream](c.write(args[1]))
	if err != nil {
		return err
	}
	before := s.count()
	s.trim(length)
	c.replyShortened(o, before-s.count(), "xtrim")
	return nil
}

// parseMaxLength reads what follows MAXLEN.
func parseMaxLength(args [][]byte) (length int64, rest [][]byte, err error) {
	if mode := string(args[0]); len(args) > 1 && (mode == "~" || mode == "=") {
		args = args[1:] // an exact trim is also an approximate one
	}
	if length, err = parseInt(args[0]); length < 0 {
		err = errorf("The MAXLEN argument must be >= 0.")
	}
	return length, args[1:], err
}

func (c *Session) replyShortened(o *object, removed int, event string) {
	if removed > 0 {
		c.notify(eventStream, event, o)
		c.engine.account(o, c)
	}
	c.replyCount(removed)
}
