package casefile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// String writes the case as Parse reads it.
func (c Case) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "case %s\nrule %s\n", c.ID, strings.NewReplacer("\n", " ", "\r", " ").Replace(c.Rule))
	if len(c.Since) > 0 {
		fmt.Fprintf(&out, "since %s\n", join(c.Since, " "))
	}
	if c.Dedicated {
		out.WriteString("dedicated\n")
	}
	if c.Disposable {
		out.WriteString("disposable\n")
	}
	if c.Slack > 0 {
		fmt.Fprintf(&out, "slack %v\n", c.Slack)
	}
	if c.Repeat > 0 {
		fmt.Fprintf(&out, "repeat %d\n", c.Repeat)
	}
	for _, server := range c.Servers {
		fmt.Fprintln(&out, server)
	}
	return out.String() + join(c.Steps, "\n") + "\n"
}

func (s Step) String() string {
	if s.Want == nil {
		return s.Action()
	}
	return s.Action() + " => " + s.Expected()
}

// Action is the step without what it expects.
func (s Step) Action() string {
	var words []string
	if s.Server != "" {
		words = append(words, "@"+s.Server)
	}
	if s.Conn > 0 {
		words = append(words, "@"+strconv.Itoa(s.Conn+1))
	}
	if s.Eventually {
		words = append(words, "eventually")
	}
	if s.Detached {
		words = append(words, "send")
	}
	if s.Op != Command {
		words = append(words, directives[s.Op])
	}
	if s.Op == Wait {
		words = append(words, s.Duration.String())
	}
	for i, arg := range s.Args {
		if i == 0 && s.misleads(arg.Text) {
			words = append(words, resp.Quote(arg.Text))
		} else {
			words = append(words, arg.String())
		}
	}
	return strings.Join(words, " ")
}

// misleads reports whether a step's first argument, unquoted, would make it another kind of line.
func (s Step) misleads(first string) bool {
	if s.Op != Command {
		return isConfigCommand(directives[s.Op], first) && !s.Args[0].Template
	}
	reserved := slices.Contains(headers, first) || slices.Contains(directives, first) || first == "eventually" || first == "send"
	return reserved || !statusSyntax.MatchString(first) || s.Want == nil && first != strings.ToUpper(first)
}

// Expected is what the step accepts.
func (s Step) Expected() string {
	if s.Want == nil {
		return "anything but an error"
	}
	return join(s.Want, " or ")
}

func (w Word) String() string {
	switch {
	case w.Template:
		return w.Text
	case w.Text == "#" || strings.Contains(w.Text, "=>") || variable.MatchString(w.Text):
		return resp.Quote(w.Text)
	}
	return resp.JoinWords([]string{w.Text})
}

func (a Alternative) String() string {
	if a.Variant == "" {
		return a.Pattern.String()
	}
	return a.Variant + ": " + a.Pattern.String()
}

func (p Pattern) String() string {
	for word, constant := range constants {
		if p.Shape == constant.Shape && p.Kind == constant.Kind && p.Text == constant.Text {
			return word
		}
	}
	for word, shape := range timedShapes {
		if p.Shape == shape {
			return word + " " + p.bounds()
		}
	}
	switch p.Shape {
	case Range:
		return p.bounds()
	case List:
		return strings.TrimPrefix(string(p.Kind), "*") + "[" + join(p.Elems, " ") + "]"
	case Unordered:
		return "unordered [" + join(p.Elems, " ") + "]"
	case Save:
		return "save $" + p.Text.Text
	default:
		return p.scalar()
	}
}

func (p Pattern) scalar() string {
	text := p.Text.Text
	switch {
	case p.Text.Template || p.Kind == resp.Simple && isPlainStatus(text):
		return text
	case p.Kind == resp.Error && text == "":
		return "error"
	case p.Kind == resp.Error && classSyntax.MatchString(text):
		return "error " + text
	case p.Kind == resp.Error:
		return "error " + resp.Quote(text)
	case p.Kind == resp.Bulk:
		return resp.Quote(text)
	default:
		return string(p.Kind) + resp.Quote(text)
	}
}

func isPlainStatus(text string) bool {
	_, constant := constants[text]
	reserved := constant || timedShapes[text] != Any || slices.Contains([]string{"or", "error", "save", "unordered"}, text)
	return !reserved && statusSyntax.MatchString(text)
}

func (p Pattern) bounds() string {
	number := func(n int64) string {
		if !p.Shape.InSeconds() {
			return strconv.FormatInt(n, 10)
		}
		return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%03d", n/1000, n%1000), "0"), ".")
	}
	switch {
	case p.Low == p.High:
		return number(p.Low)
	case p.Shape == Range && p.High == math.MaxInt64:
		return number(p.Low) + ".."
	}
	return number(p.Low) + ".." + number(p.High)
}

func join[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}
