package reference

import "math"

// parseKeyCount splits arguments that start with a number of keys.
func parseKeyCount(args [][]byte, tooMany replyError) (keys, rest [][]byte, err error) {
	count, err := parseIntIn(args[0], 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if err != nil {
		return nil, nil, err
	}
	if args = args[1:]; count > int64(len(args)) {
		return nil, nil, tooMany
	}
	return args[:count], args[count:], nil
}

// popFirst is LMPOP or ZMPOP. It finds the first key that exists, and has take
// reply with its elements, from the end named first if isFirst.
func popFirst[T any, P pointerTo[T]](first, second string, take func(c *Session, o *object, items P, isFirst bool, count int)) handler {
	return func(c *Session, args [][]byte) error {
		keys, options, err := parseKeyCount(args[1:], errSyntax)
		if err != nil {
			return err
		}
		isFirst, count, err := parsePopOptions(options, first, second)
		if err != nil {
			return err
		}
		for _, key := range keys {
			o, items, err := as[T, P](c.write(key))
			if err != nil {
				return err
			}
			if o != nil {
				c.replyArray(2)
				c.replyBytes(key)
				take(c, o, items, isFirst, min(count, items.count()))
				return nil
			}
		}
		c.replyNullArray()
		return nil
	}
}

func parsePopOptions(args [][]byte, first, second string) (isFirst bool, count int, err error) {
	if len(args) == 0 {
		return false, 0, errSyntax
	}
	if isFirst, err = parseSwitch(args[0], first, second); err != nil || len(args) == 1 {
		return isFirst, 1, err
	}
	if len(args) == 2 || keyword(args[1]) != "count" {
		return false, 0, errSyntax
	}
	n, err := parseIntIn(args[2], 1, math.MaxInt64, "ERR count should be greater than 0")
	if err == nil && len(args) > 3 {
		err = errSyntax
	}
	return isFirst, clampInt(n), err
}

func takeElements(c *Session, o *object, l *list, isLeft bool, count int) {
	end := listEnd(isLeft)
	c.replyArray(count)
	for range count {
		c.replyString(l.pop(end))
	}
	c.changed(o, eventList, end.event("pop"))
}

func takeEntries(c *Session, o *object, z *sortedSet, isMax bool, count int) {
	entries, event := z.between(0, count, isMax), "zpopmin"
	if isMax {
		event = "zpopmax"
	}
	c.replyArray(count)
	for _, e := range entries {
		c.replyArray(2)
		c.replyEntry(e)
	}
	z.removeAll(entries)
	c.changed(o, eventSortedSet, event)
}
