package fuzz

import (
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/results"
)

// suspect names what a shrunk sequence most likely fails on. It is left out of
// the rest of the run, so that one fault is reported once.
func (s sequence) suspect() string {
	commands := s.commands()
	slices.Reverse(commands)
	for _, c := range commands {
		if oddities := c.oddities(); len(oddities) > 0 {
			return oddities[0]
		}
	}
	for _, a := range s.actions {
		switch {
		case a.script != nil && a.script.shebang != "":
			return featureFlags
		case a.script != nil:
			return featureScript
		case a.multi:
			return featureMulti
		}
	}
	for _, c := range commands {
		if _, looks := timeReplies[c.name]; !looks && !isElementary(c.name) {
			return c.name
		}
	}
	switch upsets := s.upsets(); {
	case len(upsets) > 0:
		return string(upsets[len(upsets)-1])
	case s.hasDirective(casefile.Events):
		return featureEvents
	case s.hasDirective(casefile.Config):
		return featureLimit
	case commands[0].options() != nil: // a young server lacks some, and the rest of the run needs SET
		return commands[0].options()[0]
	}
	return commands[0].name
}

// isCrash is true for a hang too.
func (f failure) isCrash() bool { return f.mismatch.Output != nil || f.mismatch.Expected == aReply }

const aReply = "a reply"

// isAgainstTwin is false for a crash, a wrong count or a copy that differs, which need no twin.
func (f failure) isAgainstTwin() bool {
	return f.twinned && !f.isCrash() && f.checks.copies == nil && !f.checks.audit
}

func (f failure) topic() results.Topic {
	if f.has(fullMemory) {
		return results.TopicMemory
	}
	if f.twinned || f.checks.audit || f.checks.copies != nil || f.isCrash() { // lost data, or a crash
		return results.TopicExpiry
	}
	if !f.hasWord(longTime, shortTime) && !f.hasDirective(casefile.Config) && !f.hasDirective(casefile.Events) {
		return results.TopicOther
	}
	refused := strings.Contains(f.mismatch.Expected, "error") || strings.Contains(f.mismatch.Got, "error")
	switch {
	case f.hasDirective(casefile.Config):
		return results.TopicMemory
	case f.hasDirective(casefile.Events):
		return results.TopicEvents
	case refused && !f.hasDirective(casefile.Wait):
		return results.TopicArguments
	}
	return results.TopicExpiry
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// idOf names a case after its steps, so that the files of many runs can share a folder.
func idOf(c casefile.Case, suspect string) string {
	return fmt.Sprintf("fuzz/%s-%08x", notInID.ReplaceAllString(strings.ToLower(suspect), "-"), crc32.ChecksumIEEE([]byte(c.String())))
}

func twinnedRule(suspect string, upsets []upset) string {
	switch {
	case len(upsets) == 0:
		return fmt.Sprintf("The server lives through a sequence with %s.", suspect)
	case slices.Contains(upsets, fullMemory):
		return fmt.Sprintf("Over the limit, %s is refused and changes nothing.", suspect)
	case slices.Contains(upsets, deadlineWatch):
		return fmt.Sprintf("%s keeps the deadline of a key that it does not replace.", suspect)
	}
	names := lists.Map(upsets, func(u upset) string { return string(u) })
	return fmt.Sprintf("No reply in a sequence with %s shows %s.", suspect, strings.Join(names, ", or "))
}

func (f failure) finding() results.Divergence {
	c, suspect := f.Case, f.suspect()
	if !f.hasWord(longTime, shortTime) {
		c.Slack = 0
	}
	if f.checks.audit {
		c.Steps = append(slices.Clip(c.Steps), casefile.Step{Op: casefile.Audit})
	}
	c.Dedicated = f.twinned || f.risky() || f.isCrash()
	c.ID = idOf(c, suspect)
	switch {
	case f.checks.audit:
		c.Rule = fmt.Sprintf("After a sequence with %s, INFO counts what is there, and what expires goes.", suspect)
	case f.checks.copies != nil:
		c.Rule = fmt.Sprintf("After a sequence with %s, %v holds what the primary holds.", suspect, f.checks.copies[0])
	case f.twinned:
		c.Rule = twinnedRule(suspect, f.upsets())
	default:
		c.Rule = fmt.Sprintf("A sequence with %s gets the replies that the reference gives.", suspect)
	}
	return results.Divergence{
		ID: c.ID, Topic: f.topic(), Suspect: suspect, Mismatch: f.mismatch, Case: c.String(), Dedicated: plan.Case{Case: c}.NeedsDedicated(),
	}
}

// Save writes each finding to a case file in a folder, which it creates if need be.
func Save(folder string, findings []results.Divergence) error {
	for i, finding := range findings {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		file := filepath.Join(folder, path.Base(finding.ID)+".case")
		if err := maybe.WriteFile(file, []byte(finding.Case), 0o644); err != nil {
			return err
		}
		findings[i].File = file
	}
	return nil
}
