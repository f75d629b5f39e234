package process

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
)

// This file finds a server's error in what it printed as it failed to start, which often ends in a usage text or a stack.

var (
	// fatalError starts what Go, Rust, Java, .NET or Redis prints of one. Its stack, if any, comes after the message.
	fatalError = regexp.MustCompile(`^panic: |^fatal error: |panicked at|^Exception in thread |^Unhandled exception|FATAL CONFIG FILE ERROR|crashed by signal|ASSERTION FAILED`)
	stack      = regexp.MustCompile(`(?i)^(goroutine \d+ |stack backtrace:|stack trace:|note: run with |\[signal )|^\s+at |^[\w/]+\.[\w./*()]+(\(.*\))?$|STACK TRACE -`)
	usage      = regexp.MustCompile(`(?i)^\W*(usage|options|flags)( of \S+)?:`)
	// errorAfterUsage is how argparse and cobra go on. The words of a usage text are no sign.
	errorAfterUsage = regexp.MustCompile(`(?i)^(\S+ ){0,3}\W*(error|fatal)\W*(:| -)|^(unknown|unrecognized|invalid|missing|bad) `)
	errorWord       = regexp.MustCompile(`(?i)error|fatal|fail|invalid|unknown|unrecognized|cannot|can't|could not|unable|denied|abort`)
	warning         = regexp.MustCompile(`(?i)\bwarn(ing)?\b`)
)

func startupFailure(output []string) error {
	const width = 300
	lines := slices.DeleteFunc(slices.Clone(output), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return errors.New("it exited without listening, and printed nothing")
	}
	told := errorIn(lines)
	if len(told) == 0 {
		return errors.New("it exited without listening, and printed only its usage: it may not take one of its arguments")
	}
	text := strings.Join(lists.Map(told, func(line string) string { return fmt.Sprintf("%.*s", width, strings.TrimSpace(line)) }), " ")
	if strings.Contains(strings.ToLower(text), "address already in use") {
		return ErrPortTaken
	}
	return errors.New("it exited without listening: " + text)
}

// errorIn returns the few lines that say what went wrong.
func errorIn(lines []string) []string {
	const longestMessage = 4
	if i := slices.IndexFunc(lines, fatalError.MatchString); i >= 0 {
		return append(lines[i:i+1:i+1], before(stack, lines[i+1:min(i+longestMessage, len(lines))])...)
	}
	if i := lastIndex(lines, func(line string) bool { return strings.HasPrefix(line, "Traceback (most recent call last)") }); i >= 0 {
		if exception := slices.DeleteFunc(slices.Clone(lines[i+1:]), isIndented); len(exception) > 0 {
			return exception[:1]
		}
	}
	if i := slices.IndexFunc(lines, usage.MatchString); i >= 0 {
		if j := lastIndex(lines[i:], func(line string) bool { return !isIndented(line) && errorAfterUsage.MatchString(line) }); j >= 0 {
			return lines[i+j:][:1]
		}
		lines = lines[:i]
	}
	return lastComplaint(lines)
}

// lastComplaint returns the last two lines that are no part of a stack, behind the last that speaks of an error if they do not.
func lastComplaint(lines []string) []string {
	isError := func(line string) bool { return errorWord.MatchString(line) && !warning.MatchString(line) }
	plain := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return isIndented(line) || stack.MatchString(line) })
	if len(plain) == 0 {
		plain = lines
	}
	start := max(0, len(plain)-2)
	last := plain[start:]
	if len(last) == 2 && warning.MatchString(last[0]) {
		last = last[1:]
	}
	if i := lastIndex(plain, isError); i >= 0 && i < start {
		return append([]string{plain[i]}, last...)
	}
	return last
}

func isIndented(line string) bool { return line[0] == ' ' || line[0] == '\t' }

// before returns the lines up to the first that matches.
func before(end *regexp.Regexp, lines []string) []string {
	if i := slices.IndexFunc(lines, end.MatchString); i >= 0 {
		return lines[:i]
	}
	return lines
}

func lastIndex(lines []string, matches func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if matches(line) {
			return i
		}
	}
	return -1
}
