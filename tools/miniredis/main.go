// Command miniredis serves github.com/alicebob/miniredis, so that it can be a target:
//
//	bench conform "spawn:miniredis -port {port}"
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

func main() {
	port := flag.Int("port", 6380, "listen on this loopback port")
	flag.Parse()

	log.Fatal(serve(*port))
}

// serve has a listener of its own, since miniredis listens before it knows any command.
func serve(port int) error {
	m, err := miniredis.Run()
	if err != nil {
		return err
	}
	m.Server().SetPreHook((&clock{server: m, at: time.Now()}).beforeCommand)
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		m.Server().ServeConn(conn)
	}
}

// clock makes keys expire. Left alone, miniredis counts TTLs down only when a
// test tells it to, and every failure would be about that.
type clock struct {
	server  *miniredis.Miniredis
	clients sync.Map
	mu      sync.Mutex
	at      time.Time
}

func (c *clock) beforeCommand(peer *server.Peer, _ string, _ ...string) (handled bool) {
	// A client's peer starts without a context. A script's starts with one, and
	// holds the lock that FastForward takes.
	if peer.Ctx == nil {
		c.clients.Store(peer, true)
	} else if _, isClient := c.clients.Load(peer); !isClient {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if elapsed := time.Since(c.at).Truncate(time.Millisecond); elapsed > 0 {
		c.server.FastForward(elapsed)
		c.at = c.at.Add(elapsed)
	}
	return false
}
