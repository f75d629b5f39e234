package casefile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evictbench/evictbench/internal/redis/release"
)

// Limits on one file. The first holds before and after its tables are expanded.
const (
	MaxFileBytes   = 16 << 20
	MaxConnections = 4

	maxCases     = 100_000
	maxColumns   = 64
	maxPadBytes  = 16 << 20
	maxRepeat    = 1000
	maxTables    = 8
	maxUnordered = 1000
	maxWait      = 10 * time.Minute
)

const blanks = " \t\r\n\v\f"

var (
	idSyntax = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_./+:-]{0,199}$`)
	headers  = []string{"case", "table", "each", "rule", "since", "dedicated", "disposable", "slack", "repeat", "server", "node"}
)

// line is a line of a file that is neither blank nor a comment.
type line struct {
	number int
	text   string
}

// lineError is a fault at a line of the file being read.
type lineError struct {
	number int
	err    error
}

func (e lineError) Error() string { return fmt.Sprintf("%d: %v", e.number, e.err) }

// ReadText reads a user's text file of at most MaxFileBytes, with or without a
// byte order mark.
func ReadText(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		return "", fmt.Errorf("it is over the limit of %d MiB", MaxFileBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// Parse reads the cases of one file, with its tables expanded. An error starts
// with name and the line.
func Parse(name string, in io.Reader) ([]Case, error) {
	text, err := ReadText(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := parser{name: name, tables: map[string]table{}, bytesLeft: MaxFileBytes}
	for _, block := range splitBlocks(text) {
		if err := p.block(block); err != nil {
			return nil, fmt.Errorf("%s:%w", name, err)
		}
	}
	return p.cases, nil
}

// splitBlocks groups the lines under each "case" and "table".
func splitBlocks(text string) [][]line {
	var blocks [][]line
	number := 0
	for raw := range strings.Lines(text) {
		number++
		if raw = strings.Trim(raw, blanks); raw == "" || raw[0] == '#' {
			continue
		}
		if first, _ := cutField(raw); first == "case" || first == "table" || blocks == nil {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], line{number, raw})
	}
	return blocks
}

type parser struct {
	name      string
	tables    map[string]table
	cases     []Case
	bytesLeft int
}

func (p *parser) block(lines []line) error {
	switch first, name := cutField(lines[0].text); first {
	case "table":
		return p.namedTable(name, lines)
	case "case":
		return p.matrix(lines)
	default:
		return lineError{lines[0].number, fmt.Errorf(`expected "case ID", found %s`, excerpt(lines[0].text))}
	}
}

func (p *parser) add(lines []line) error {
	_, id := cutField(lines[0].text)
	c := Case{ID: id, Source: fmt.Sprintf("%s:%d", p.name, lines[0].number)}
	var order serverOrder
	for _, l := range lines[1:] {
		before := len(c.Steps)
		err := c.parseLine(l.text)
		if err == nil && len(c.Steps) > before {
			err = order.follow(&c, c.Steps[before])
		}
		if err != nil {
			return lineError{l.number, err}
		}
	}
	var err error
	switch {
	case !idSyntax.MatchString(c.ID):
		err = fmt.Errorf("%s is not an id: use up to 200 letters, digits and / . _ + : -", excerpt(c.ID))
	case c.Rule == "":
		err = fmt.Errorf(`case %s needs a line "rule SENTENCE"`, c.ID)
	case !slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Want != nil || s.Op == Compare }):
		err = fmt.Errorf(`case %s checks nothing: no step has "=> REPLY"`, c.ID)
	case len(p.cases) == maxCases:
		err = fmt.Errorf("the file has more than %d cases", maxCases)
	}
	if err != nil {
		return lineError{lines[0].number, err}
	}
	p.cases = append(p.cases, c)
	return nil
}

func (c *Case) parseLine(text string) (err error) {
	first, rest := cutField(text)
	value, _, _ := strings.Cut(" "+rest, " # ")
	value = strings.Trim(value, blanks)
	switch first {
	case "rule":
		if c.Rule != "" {
			return errors.New(`a second rule: is a line "case ID" missing above?`)
		}
		c.Rule = rest
	case "since":
		var since release.Since
		since, err = parseSince(value)
		c.Since = append(c.Since, since...)
	case "dedicated", "disposable":
		if value != "" {
			return fmt.Errorf("%q stands alone on its line", first)
		}
		c.Dedicated, c.Disposable = c.Dedicated || first == "dedicated", c.Disposable || first == "disposable"
	case "server", "node":
		err = c.addServer(first, rest)
	case "slack":
		c.Slack, err = parseDuration(value)
	case "repeat":
		if c.Repeat, err = strconv.Atoi(value); err != nil || c.Repeat < 1 || c.Repeat > maxRepeat {
			return fmt.Errorf("repeat needs a number from 1 to %d", maxRepeat)
		}
	default:
		var step Step
		step, err = parseStep(text)
		c.Steps = append(c.Steps, step)
	}
	return err
}
