package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/evictbench/evictbench/conformance"
	"github.com/evictbench/evictbench/internal/target/spec"
)

func TestTheGoOptionsAreTheFlagsOfConform(t *testing.T) {
	t.Parallel()
	fields := map[string]bool{"format": true, "list": true} // a test's own output stands for these
	for _, field := range reflect.VisibleFields(reflect.TypeFor[conformance.Options]()) {
		fields[strings.ToLower(field.Name)] = true
	}
	newConformCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		name := strings.ReplaceAll(flag.Name, "-", "")
		if !fields[name] {
			t.Errorf("conformance.Options lacks --%s", flag.Name)
		}
		delete(fields, name)
	})
	if len(fields) > 0 {
		t.Errorf("bench conform has no flags for %v", fields)
	}
}

func TestRunTakesTheFlagsThatItsWarningsAdvise(t *testing.T) {
	t.Parallel()
	for flag, complaint := range map[string]string{"--maxmemory=1kb": "maxmemory: ", "--policy=nonesuch": "policy: ", "--profile=1.0": "profile: "} {
		if p := startBench(t, "run", spec.Reference, flag).wantExit(t, exitUsage); !strings.Contains(p.stderr.String(), complaint) {
			t.Errorf("%s did not reach the gate: %s", flag, p.stderr.String())
		}
	}
}
