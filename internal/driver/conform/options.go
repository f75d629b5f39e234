package conform

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"text/tabwriter"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/known"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/supply"
)

// Options are a Config as a user gives it, with files and patterns still to read.
type Options struct {
	Paths         []string
	WithBuiltin   bool
	Run, Skip     []string
	Profile       string
	KnownFailures string
	// WriteKnownFailures is the file for RunAndRecord. The run starts from it, if it exists and KnownFailures is empty.
	WriteKnownFailures string
	Strict             bool
	FailOnSkip         bool
	FailFast           bool
	Seed               uint64
	// Maxmemory and Policy are those of a server on which they cannot be set.
	Maxmemory, Policy string
}

// Config reads and checks the options. Any error is the user's to correct.
func (o Options) Config() (suite.Config, error) {
	config := suite.Config{Strict: o.Strict, FailOnSkip: o.FailOnSkip, FailFast: o.FailFast, Seed: o.Seed}
	all, err := load(o.Paths, o.WithBuiltin)
	if err != nil {
		return suite.Config{}, err
	}
	if config.Cases, err = selectCases(all, o.Run, o.Skip); err != nil {
		return suite.Config{}, err
	}
	if o.WithBuiltin || len(o.Paths) == 0 {
		config.Selects = selector(o.Run, o.Skip)
	}
	config.Copies = chooseCopies(all, o.Skip)
	if config.Given, err = supply.ParseGiven(o.Maxmemory, o.Policy); err != nil {
		return suite.Config{}, err
	}
	if o.Profile != "" {
		if config.Profile, err = release.Parse(o.Profile); err != nil {
			return suite.Config{}, fmt.Errorf("profile: %w", err)
		}
		if !config.Profile.Includes(suite.OldestProfile) {
			return suite.Config{}, fmt.Errorf("profile: the oldest is %v", suite.OldestProfile)
		}
	}
	config.Known, err = o.known(idsOf(all))
	return config, err
}

func (o Options) known(ids []string) (known.Failures, error) {
	if o.WriteKnownFailures != "" && o.FailFast {
		return known.Failures{}, errors.New("a run that stops at the first failure cannot write known failures")
	}
	if o.KnownFailures != "" {
		return known.Read(o.KnownFailures, ids)
	}
	if o.WriteKnownFailures != "" {
		if earlier, err := known.Read(o.WriteKnownFailures, ids); !errors.Is(err, fs.ErrNotExist) {
			return earlier, err
		}
	}
	return known.None(ids), nil
}

// KeyPrefix returns the prefix of one run's keys, for an ACL user who may touch only those that start with text.
// With no text it is empty, and the target chooses its own.
func KeyPrefix(text string) (string, error) {
	if strings.ContainsAny(text, `*?[]\{}`) {
		return "", errors.New("a key prefix must not hold a glob character or a brace")
	}
	if text == "" {
		return "", nil
	}
	return text + rand.Text()[:8] + ":", nil
}

type listing struct {
	ID        string   `json:"id"`
	Rule      string   `json:"rule"`
	Since     []string `json:"since"`
	Dedicated bool     `json:"dedicated"`
}

// List writes a line a case, or a JSON array: its id, its rule and what it needs.
func List(w io.Writer, cases []plan.Case, asJSON bool) error {
	var listings []listing
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, c := range cases {
		l := listing{ID: c.ID, Rule: c.Rule, Since: c.Versions(), Dedicated: c.NeedsDedicated()}
		listings = append(listings, l)
		fmt.Fprintf(columns, "%s\t%s", l.ID, printable.Line(l.Rule))
		if len(l.Since) > 0 {
			fmt.Fprintf(columns, " [%s]", c.Requirement())
		}
		if l.Dedicated {
			fmt.Fprint(columns, " [dedicated]")
		}
		fmt.Fprintln(columns)
	}
	if asJSON {
		return json.NewEncoder(w).Encode(listings)
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}
