package reference

import (
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/reference/internal/glob"
)

type scanOptions struct {
	count    int
	pattern  string
	typeName string // SCAN only
	noValues bool   // HSCAN only
}

func parseCursor(arg []byte) (uint64, error) {
	cursor, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimLeft(string(arg), " "), "+"), 10, 64)
	if err != nil {
		return 0, errorf("invalid cursor")
	}
	return cursor, nil
}

func (c *Session) parseScanOptions(args [][]byte) (scanOptions, error) {
	options := scanOptions{count: 10, pattern: "*"}
	for i := 0; i < len(args); i++ {
		option := keyword(args[i])
		if option == "novalues" {
			if options.noValues = true; c.command.name != "hscan" {
				return options, errorf("NOVALUES option can only be used in HSCAN")
			}
			continue
		}
		switch i++; {
		case i == len(args):
			return options, errSyntax
		case option == "count":
			count, err := parseInt(args[i])
			if err != nil {
				return options, err
			}
			if options.count = clampInt(count); count < 1 {
				return options, errSyntax
			}
		case option == "match":
			options.pattern = string(args[i])
		case option == "type" && c.command.name == "scan":
			options.typeName = keyword(args[i])
		default:
			return options, errSyntax
		}
	}
	return options, nil
}

func (c *Session) replyScan(cursor uint64, texts []string) {
	c.replyArray(2)
	c.replyString(strconv.FormatUint(cursor, 10))
	c.replyStrings(texts)
}

// scan reclaims the expired keys that match its pattern.
func scan(c *Session, args [][]byte) error {
	cursor, err := parseCursor(args[1])
	if err != nil {
		return err
	}
	options, err := c.parseScanOptions(args[2:])
	if err != nil {
		return err
	}
	names, cursor := c.db().keys.Scan(cursor, options.count)
	found := names[:0]
	for _, name := range names {
		if !glob.Match(options.pattern, name) {
			continue
		}
		o := c.engine.find(c.db(), []byte(name), false)
		if o != nil && (options.typeName == "" || options.typeName == o.typeName()) {
			found = append(found, name)
		}
	}
	c.replyScan(cursor, found)
	return nil
}

// scannable is a collection that HSCAN, SSCAN or ZSCAN can walk.
type scannable interface {
	collection
	// scan returns a small collection whole, as Redis does.
	scan(cursor uint64, count int) (names []string, next uint64)
	// appendEntry appends a name and what goes with it, or nothing if it has expired.
	appendEntry(texts []string, name string, now int64) []string
}

func scanCollection[T any, P interface {
	*T
	scannable
}](c *Session, args [][]byte) error {
	cursor, err := parseCursor(args[2])
	if err != nil {
		return err
	}
	o, items, err := as[T, P](c.read(args[1]))
	if err != nil {
		return err
	}
	options, err := c.parseScanOptions(args[3:])
	if err != nil && o != nil {
		return err
	}
	var texts []string
	names, cursor := items.scan(cursor, options.count)
	for _, name := range names {
		if before := len(texts); glob.Match(options.pattern, name) {
			if texts = items.appendEntry(texts, name, c.engine.now); options.noValues {
				texts = texts[:min(len(texts), before+1)]
			}
		}
	}
	c.replyScan(cursor, texts)
	return nil
}
