//go:build unix

package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

// ownName stands in a gate's label for the name that the server gives itself.
const ownName = "{name}"

// soakServers are those that the flags and arguments of soak name.
type soakServers struct {
	running           []string
	switches, backend string
	started           []*target.Target
}

func addSoakFlags() *soakServers {
	s := new(soakServers)
	flag.Func("running", "start this spawn: `target` once, and gate it by its address with --dedicated; may be repeated", func(server string) error {
		s.running = append(s.running, strings.TrimPrefix(server, "spawn:"))
		return nil
	})
	flag.StringVar(&s.switches, "oddities", "", "gate the test server with each of these `switches`, between spaces, or with each that is no steady fault for \"all\"")
	flag.StringVar(&s.backend, "backend", oddities.Reference, "the `program` behind the test server")
	return s
}

func (s *soakServers) gates(ctx context.Context, folder string) (gates []*gate, err error) {
	for _, server := range flag.Args() {
		gates = append(gates, &gate{label: ownName, args: []string{server}})
	}
	for _, command := range s.running {
		server, err := tool.Spawn(ctx, command)
		if err != nil {
			return nil, err
		}
		s.started = append(s.started, server)
		gates = append(gates, &gate{label: server.Name() + " running", args: []string{server.Addr(), "--dedicated"}})
	}
	switches := strings.Fields(s.switches)
	if s.switches == "all" {
		switches = lists.Map(oddities.Switches(oddities.Harmless, oddities.Special), func(s oddities.Switch) string { return s.Name })
	}
	program := filepath.Join(folder, "oddities")
	options := "--port {port}"
	if s.backend != oddities.Reference { // that has no files, and so no restarts to check
		options += " --dir {dir}"
	}
	for _, name := range switches {
		gates = append(gates, &gate{label: name, args: []string{fmt.Sprintf("spawn:%q %s %q %s", program, name, s.backend, options)}})
	}
	if len(switches) > 0 {
		_, err = tool.Run(ctx, io.Discard, "go", "build", "-o", program, "./tools/oddities")
	}
	return gates, err
}

func (s *soakServers) stop() {
	for _, server := range s.started {
		server.Close()
	}
}
