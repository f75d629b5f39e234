package target_test

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/internal/testenv"
)

// someonesServer returns a server's address, and its owner's connection to it.
func someonesServer(t *testing.T, args ...string) (string, *wire.Conn) {
	t.Helper()
	server := targettest.Spawn(t, testenv.Redis(t), args...)
	return server.Addr(), targettest.Dial(t, server)
}

func openErr(t *testing.T, arg string, options target.Options) error {
	t.Helper()
	parsed, err := spec.Parse(arg)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := target.Open(t.Context(), parsed, options)
	if err == nil {
		opened.Close()
	}
	return err
}

func wantRefusal(t *testing.T, action string, err error, reason string) {
	t.Helper()
	if _, ok := errors.AsType[safety.Refusal](err); !ok || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s = %v, want a refusal that says %q", action, err, reason)
	}
}

func keyspace(t *testing.T, c *wire.Conn) map[int]serverinfo.Database {
	t.Helper()
	info, err := c.Info(t.Context(), "keyspace")
	if err != nil {
		t.Fatal(err)
	}
	return info.Keyspace()
}

func TestAKeyInAnotherDatabaseIsNoticed(t *testing.T) {
	for name, rule := range map[string]string{"with INFO": "+info", "without INFO": "-info", "without INFO or DBSIZE": "-dbsize"} {
		t.Run(name, func(t *testing.T) {
			addr, owner := someonesServer(t, "--databases", "32")
			targettest.Call(t, owner, "ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-info", rule)
			url := "redis://app:pw@" + addr
			if err := openErr(t, url, target.Options{Dedicated: true}); err != nil {
				t.Fatalf("an empty server was refused: %v", err)
			}
			targettest.Call(t, owner, "SELECT", "20")
			targettest.Call(t, owner, "SET", "precious", "1")

			wantRefusal(t, "--dedicated", openErr(t, url, target.Options{Dedicated: true}), "database 20")
			wantRefusal(t, "load", targettest.Open(t, url, target.Options{}).OtherKeys.AllowLoad(t.Context()), "needs --shared")
			if err := targettest.Open(t, url, target.Options{Shared: true}).OtherKeys.AllowLoad(t.Context()); err != nil {
				t.Errorf("load with --shared: %v", err)
			}
		})
	}
}

func TestAServerThatWillNotShowItsKeysIsNotTakenAsEmpty(t *testing.T) {
	addr, owner := someonesServer(t)
	targettest.Call(t, owner, "ACL", "SETUSER", "app", "on", ">pw", "~*", "+get", "+set")
	limited := targettest.Open(t, "redis://app:pw@"+addr, target.Options{})
	wantRefusal(t, "load", limited.OtherKeys.AllowLoad(t.Context()), "may hold other keys")

	// As some proxies do, this peer has an INFO of its own, and errors for the rest.
	addr = targettest.Proxy(t, targettest.Spawn(t, testenv.Redis(t)), func(_ net.Conn, args []string) []string {
		switch args[0] {
		case "INFO":
			return []string{"INFO", "server"}
		case "DBSIZE", "SCAN", "KEYS":
			return []string{"UNSUPPORTED"}
		}
		return args
	})
	wantRefusal(t, "--dedicated", openErr(t, addr, target.Options{Dedicated: true}), "With --shared")
	both := targettest.Open(t, addr, target.Options{Dedicated: true, Shared: true})
	must(t, both.OtherKeys.AllowLoad(t.Context()))
	wantRefusal(t, "Set", both.Settings.Set(t.Context(), "maxmemory", "1"), "shows that it holds no keys")
}

func TestKeysAreNoticedOnAServerWithLittleOfINFO(t *testing.T) {
	server := miniredis.RunT(t)
	if err := server.DB(9).Set("precious", "1"); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, "--dedicated", openErr(t, server.Addr(), target.Options{Dedicated: true}), "database 9")
}

func TestAReplicaIsNeverDedicated(t *testing.T) {
	primary, _ := someonesServer(t)
	addr, owner := someonesServer(t)
	host, port, _ := strings.Cut(primary, ":")
	targettest.Call(t, owner, "REPLICAOF", host, port)
	wantRefusal(t, "--dedicated", openErr(t, addr, target.Options{Dedicated: true}), "replica")
}

func TestServerWideCommandsNeedDedicated(t *testing.T) {
	addr, owner := someonesServer(t)
	targettest.Call(t, owner, "SET", "precious", "1")
	guest := targettest.Open(t, addr, target.Options{Shared: true})
	c := targettest.Dial(t, guest)
	for _, command := range []string{"flushall", "FLUSHDB", "SWAPDB 0 1", "DEBUG SLEEP 0", "config set maxmemory 1", "CONFIG RESETSTAT", "SCRIPT FLUSH"} {
		_, err := c.Do(t.Context(), strings.Fields(command)...)
		wantRefusal(t, command, err, "needs --dedicated")
	}
	wantRefusal(t, "Set", guest.Settings.Set(t.Context(), "maxmemory", "1"), "needs --dedicated")
	_, err := c.Do(t.Context(), "SHUTDOWN")
	wantRefusal(t, "SHUTDOWN", err, "cannot be undone")
	if got := targettest.Call(t, c, "EXISTS", "precious"); got.Int != 1 {
		t.Error("the owner's key is gone")
	}
}

func TestCloseDeletesOnlyTheRunsKeys(t *testing.T) {
	for name, write := range map[string]func(*testing.T, *target.Target){
		"named on a Conn": func(t *testing.T, guest *target.Target) {
			t.Helper()
			c := targettest.Dial(t, guest)
			targettest.Call(t, c, "MSET", guest.Prefix()+"a", "1", guest.Prefix()+"b", "1")
			targettest.Call(t, c, "MOVE", guest.Prefix()+"b", "5")
		},
		"made by a script": func(t *testing.T, guest *target.Target) {
			t.Helper()
			targettest.Call(t, targettest.Dial(t, guest), "EVAL", "redis.call('SET', '"+guest.Prefix()+"a', 1)", "0")
		},
		"written through rueidis": func(t *testing.T, guest *target.Target) {
			t.Helper()
			client, err := guest.Client(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			for i := range 2500 {
				if err := client.Do(t.Context(), client.B().Set().Key(guest.Prefix()+strconv.Itoa(i)).Value("v").Build()).Error(); err != nil {
					t.Fatal(err)
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			addr, owner := someonesServer(t)
			targettest.Call(t, owner, "SELECT", "2")
			targettest.Call(t, owner, "SET", "precious", "1")
			guest := targettest.Open(t, "redis://"+addr+"/2", target.Options{})
			write(t, guest)
			if got := keyspace(t, owner)[2].Keys; got < 2 {
				t.Fatalf("database 2 has %d keys after the run's writes", got)
			}
			if err := guest.Close(); err != nil {
				t.Fatal(err)
			}
			if left := keyspace(t, owner); len(left) != 1 || left[2].Keys != 1 || targettest.Call(t, owner, "EXISTS", "precious").Int != 1 {
				t.Errorf("after Close the server holds %v, want only the owner's key", left)
			}
		})
	}
}

func TestClosePutsSettingsBackAfterACancelledRun(t *testing.T) {
	addr, owner := someonesServer(t, "--maxmemory", "100mb", "--maxmemory-policy", "volatile-ttl")
	guest := targettest.Open(t, addr, target.Options{Dedicated: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := targettest.Dial(t, guest)
	targettest.Call(t, c, "SET", guest.Prefix()+"a", "1")
	targettest.Call(t, c, "CONFIG", "SET", "Maxmemory-Policy", "noeviction")
	for _, limit := range []string{"5mb", "1"} {
		if err := guest.Settings.Set(ctx, "maxmemory", limit); err != nil {
			t.Fatal(err)
		}
	}
	if guest.Settings.Set(ctx, "databases", "1") == nil {
		t.Error("the server took a setting that cannot change")
	}
	cancel()

	if err := guest.Close(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"maxmemory": "104857600", "maxmemory-policy": "volatile-ttl"} {
		if got := targettest.Call(t, owner, "CONFIG", "GET", name).Elems[1].Text; got != want {
			t.Errorf("%s after Close = %s, want %s", name, got, want)
		}
	}
	if left := keyspace(t, owner); len(left) != 0 {
		t.Errorf("after Close the server holds %v", left)
	}
}

func TestKeysThatArriveInMidRunAreNotFlushed(t *testing.T) {
	addr, owner := someonesServer(t)
	guest := targettest.Open(t, addr, target.Options{Dedicated: true})
	targettest.Call(t, owner, "SET", "precious", "1")
	_, err := targettest.Dial(t, guest).Do(t.Context(), "FLUSHALL")
	wantRefusal(t, "FLUSHALL", err, "other keys")
	wantRefusal(t, "Clear", guest.Keys.Clear(t.Context()), "other keys")
	if got := targettest.Call(t, owner, "EXISTS", "precious"); got.Int != 1 {
		t.Error("the owner's key is gone")
	}
}
