package priority_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/redis/rueidis"

	"github.com/evictbench/evictbench/reference"
	"github.com/evictbench/evictbench/workloads/priority"
)

func Example() {
	addr, stop := startServer() // or the address of any Redis or Valkey
	defer stop()                //nolint:errcheck // the example is over by then
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}})
	if err != nil {
		panic(err)
	}
	defer client.Close()

	cache, err := priority.New(client, priority.Config{Prefix: "{profiles}:", MaxKeys: 2, Ranking: priority.ByClass()})
	if err != nil {
		panic(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		if err := cache.Listen(ctx, nil); errors.Is(err, priority.ErrNotificationsOff) {
			log.Print(err)
		}
	}()

	for _, item := range []priority.Item{
		{Key: "ada", Class: priority.VIP},
		{Key: "bob", Class: priority.Normal},
		{Key: "cy", Class: priority.VIP},
		{Key: "dee", Class: priority.Normal},
	} {
		item.Value, item.TTL = []byte("a profile"), time.Hour
		outcome, err := cache.Set(ctx, item)
		if err != nil {
			panic(err)
		}
		fmt.Printf("%s: stored %v, evicted %v\n", item.Key, outcome.Stored, outcome.Evicted)
	}
	// Output:
	// ada: stored true, evicted []
	// bob: stored true, evicted []
	// cy: stored true, evicted [bob]
	// dee: stored false, evicted []
}

func startServer() (addr string, stop func() error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	server, err := reference.NewServer(reference.Config{Settings: []reference.Setting{{Name: "notify-keyspace-events", Value: "Kgxe"}}})
	if err != nil {
		panic(err)
	}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	return listener.Addr().String(), server.Close
}
