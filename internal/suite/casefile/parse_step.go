package casefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// directives names each Op, but for Command, which needs no name.
var directives = []string{
	Wait: "wait", Config: "config", Listen: "listen", Events: "events", Receive: "receive", Count: "count", Reply: "reply",
	Fill: "fill", Limit: "limit", Audit: "audit", Figure: "figure", Record: "record", Logged: "logged",
	Attach: "attach", CatchUp: "catch-up", Pause: "pause", Resume: "resume", Stop: "stop", Start: "start", Rewrite: "rewrite", Snapshot: "snapshot", Compare: "compare",
}

func parseStep(line string) (Step, error) {
	var step Step
	first, rest := cutField(line)
	if name, ok := strings.CutPrefix(first, "@"); ok && serverName.MatchString(name) {
		step.Server, line = name, rest
		first, rest = cutField(line)
	}
	if number, ok := strings.CutPrefix(first, "@"); ok {
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > MaxConnections {
			return Step{}, fmt.Errorf("%s is not a connection from @1 to @%d", excerpt(first), MaxConnections)
		}
		step.Conn, line = n-1, rest
		first, rest = cutField(line)
	}
	if first == "eventually" {
		step.Eventually, line = true, rest
		first, rest = cutField(line)
	}
	if first == "send" {
		step.Detached, line = true, rest
		first, rest = cutField(line)
	}
	if op := slices.Index(directives, first); op > 0 && !isConfigCommand(first, rest) {
		step.Op, line = Op(op), rest
	}
	var err error
	if step.Args, step.Want, err = parseArgs(line); err != nil {
		return Step{}, err
	}
	if step.Op == Command && step.Want == nil && first != strings.ToUpper(first) && first[0] != '"' {
		return Step{}, fmt.Errorf("%s is not a directive (%s), and a command without \"=> REPLY\" must be in upper case",
			excerpt(first), strings.Join(directives[1:], ", "))
	}
	return step, step.finish()
}

func isConfigCommand(first, rest string) bool {
	second, _ := cutField(rest)
	return first == "config" && (strings.EqualFold(second, "get") || strings.EqualFold(second, "set"))
}

func parseArgs(line string) (args []Word, want []Alternative, err error) {
	for {
		line = strings.TrimLeft(line, blanks)
		field, _ := cutField(line)
		switch {
		case field == "" || field == "#":
			return args, nil, nil
		case strings.HasPrefix(field, "=>"):
			want, err = parseAlternatives(line[len("=>"):])
			return args, want, err
		}
		quote := strings.IndexAny(field, `"'`)
		bare := field
		if quote >= 0 {
			bare = field[:quote]
		}
		if strings.IndexAny(field, "“”‘’") == 0 || strings.Contains(bare, "\u00a0") {
			return nil, nil, fmt.Errorf("%s has a typographic quote or a no-break space: type a plain one", excerpt(field))
		}
		if strings.Contains(bare, "=>") {
			return nil, nil, errors.New(`"=>" needs a space before it`)
		}
		var word Word
		if word.Text, line, err = resp.CutWord(line); err == nil && quote < 0 && variable.MatchString(field) {
			word, err = templateWord(field)
		}
		if err != nil {
			return nil, nil, err
		}
		args = append(args, word)
	}
}

// finish checks that the step has the parts that its Op needs.
func (s *Step) finish() error {
	judged, plain := s.Want != nil, s.Want == nil && !s.Eventually
	var ok bool
	var usage string
	if s.Detached && (s.Op != Command || !plain) {
		return errors.New(`write this step as: send COMMAND ARGUMENTS, and later: reply => REPLY`)
	}
	switch s.Op {
	case Command:
		ok, usage = len(s.Args) > 0 && !s.Args[0].Template, "COMMAND ARGUMENTS => REPLY"
	case Wait:
		if ok, usage = plain && len(s.Args) == 1, "wait 50ms"; ok {
			var err error
			s.Duration, err = parseDuration(s.Args[0].Text)
			s.Args = nil
			return err
		}
	case Config:
		ok, usage = plain && len(s.Args) > 0 && len(s.Args)%2 == 0, "config NAME VALUE [NAME VALUE]..."
	case Listen, Audit:
		ok, usage = plain && len(s.Args) == 0, directives[s.Op]
	case Events:
		ok, usage = judged && len(s.Args) == 1, "events $key => [set expire]"
	case Receive:
		ok, usage = judged && len(s.Args) == 0, "receive => REPLY"
	case Reply:
		ok, usage = judged && !s.Eventually && len(s.Args) == 0, "reply => REPLY"
	case Count, Figure:
		ok, usage = judged && len(s.Args) == 1, directives[s.Op]+" INFO_FIELD => NUMBER"
	case Logged:
		hasArgs := s.Args == nil || slices.Equal(s.Args, []Word{Literal("verbatim")})
		ok, usage = judged && !s.Eventually && s.Conn == 0 && hasArgs, "logged [verbatim] => [[DEL $a] [INCR $a]]"
	case Fill:
		ok, usage = plain && s.isWholeFill(), fmt.Sprintf("fill N COMMAND ARGUMENTS, with N from 1 to %d", maxFill)
	case Limit:
		ok, usage = plain && s.Conn == 0 && len(s.Args) == 1 && limitSyntax.MatchString(s.Args[0].Text), "limit 50%, or limit 100%+256kb, with kb or mb"
	default:
		ok, usage = s.serverStepUsage()
		ok = ok && plain && s.Conn == 0
	}
	if !ok {
		return fmt.Errorf("write this step as: %s", usage)
	}
	return nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > maxWait {
		return 0, fmt.Errorf("%s is not a time with a unit, such as 50ms or 1.5s, of at most %v", excerpt(text), maxWait)
	}
	return d, nil
}

// cutField splits a line after its first run of non-blanks.
func cutField(line string) (field, rest string) {
	line = strings.TrimLeft(line, blanks)
	if end := strings.IndexAny(line, blanks); end >= 0 {
		return line[:end], strings.TrimLeft(line[end:], blanks)
	}
	return line, ""
}
