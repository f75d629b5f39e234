package plan

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/supply"
)

// Case is a transcript, or a check that needs more than a transcript can say.
type Case struct {
	casefile.Case
	// Trusted says that bench itself wrote the case, so its scripts keep to their keys.
	Trusted bool
	// Demand is what a check needs of the server's memory.
	Demand supply.Demand
	// Check is nil for a transcript.
	Check func(*session.Session) error
	// Command is the one that a quick check is about. Its Steps are not played: they outline what it sends, and so tell what it needs.
	Command string
	// Replay, unless nil, returns what a check has done to the data, for the copies.
	Replay func() []casefile.Step
}

// ReadPath reads a file of cases, or a folder of them.
func ReadPath(name string) ([]Case, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return ReadFolder(os.DirFS(name), name)
	}
	return readFile(name, file)
}

// ReadFolder reads every case file in a tree. Messages call its root shownRoot.
func ReadFolder(files fs.FS, shownRoot string) (cases []Case, err error) {
	names, err := FilesIn(files)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		file, err := files.Open(name)
		if err != nil {
			return nil, err
		}
		found, err := readFile(filepath.Join(shownRoot, name), file)
		file.Close()
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

// FilesIn lists the case files in a tree.
func FilesIn(files fs.FS) (names []string, err error) {
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".case", ".cases", ".txt"}, strings.ToLower(path.Ext(name))):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func readFile(name string, file fs.File) ([]Case, error) {
	parsed, err := casefile.Parse(name, file)
	cases := make([]Case, len(parsed))
	for i, c := range parsed {
		cases[i].Case = c
	}
	return cases, err
}

// Versions names the first releases that must pass the case.
func (c Case) Versions() []string {
	versions := []string{}
	for _, version := range c.Since {
		versions = append(versions, version.String())
	}
	return versions
}

// Requirement says the same in words.
func (c Case) Requirement() string { return "required from " + strings.Join(c.Versions(), " and ") }

// NewCheck makes a case of a function. It has an empty, dedicated server to itself.
func NewCheck(id, rule string, check func(*session.Session) error) Case {
	return Case{Case: casefile.Case{ID: id, Rule: rule, Dedicated: true}, Trusted: true, Check: check}
}

// Measures reports whether it is a check that writes much, and notes only some of its commands.
func (c Case) Measures() bool { return c.Check != nil && c.Command == "" }

// NeedsSpawn reports whether the case starts servers of its own, like a spawn: target.
func (c Case) NeedsSpawn() bool { return c.Servers != nil }
