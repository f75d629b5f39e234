package oddities

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/target/targettest"
)

// Start serves the reference with these switches until the test ends, and returns the address.
func Start(tb testing.TB, names ...string) string {
	tb.Helper()
	s, err := newServer(names, nil)
	if err != nil {
		tb.Fatal(err)
	}
	stop, err := s.startReference()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(stop)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	go s.serve(listener)
	return listener.Addr().String()
}

// asServer is the first argument of a test's program that is to be the server.
const asServer = "oddities"

// IsServer reports whether a test's program has been started by SpawnArg, and so needs nothing of its tests.
func IsServer() bool { return len(os.Args) > 1 && os.Args[1] == asServer }

// TestMain lets a package's tests use SpawnArg.
func TestMain(m *testing.M) {
	if IsServer() {
		os.Exit(Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// SpawnArg writes a spawn: target with these switches. The backend is Reference or a program.
func SpawnArg(names []string, backend string, options ...string) string {
	return targettest.SpawnArg(os.Args[0], append([]string{asServer, strings.Join(names, ",") + ",", backend}, options...)...)
}
