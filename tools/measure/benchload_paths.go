//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

// A peerRun sends so many requests.
type peerRun func(requests int64) (usage, error)

// beside prints the CPU of bench load with some arguments as a share of a peer's. These paths have no bound.
func (r *loadRig) beside(ctx context.Context, what, args, peerName string, peer peerRun) error {
	var last usage
	runs, err := inTurns(r.rounds,
		func() (_ usage, err error) {
			last, err = r.load(ctx, args)
			return last, err
		},
		func() (usage, error) { return peer(last.requests) },
	)
	if err != nil {
		return err
	}
	ours, theirs := median(runs[0], usage.microsPerRequest), median(runs[1], usage.microsPerRequest)
	fmt.Printf("%-46s %8.3f  us a request: bench %.3f, %s %.3f\n", "CPU, "+what, ours/theirs, ours, peerName, theirs)
	return nil
}

// besideBenchmark gives redis-benchmark the pipeline too. Its own arguments may end in a command.
func (r *loadRig) besideBenchmark(ctx context.Context, what string, pipeline int, args string, server *target.Target, peerArgs string) error {
	what, args = fmt.Sprintf("%s, pipeline %d", what, pipeline), fmt.Sprintf("--pipeline %d %s", pipeline, args)
	return r.beside(ctx, what, args, "redis-benchmark", func(requests int64) (usage, error) {
		return benchmark(ctx, "redis-8.8", server, requests, fmt.Sprintf("-P %d %s", pipeline, peerArgs))
	})
}

// spawnWith starts Redis with arguments that a spawn: target would drop.
func spawnWith(ctx context.Context, format string, args ...any) (*target.Target, error) {
	parsed, err := spec.Parse("spawn:" + program("redis-8.8", "server") + " " + fmt.Sprintf(format, args...))
	if err != nil {
		return nil, err
	}
	return target.Open(ctx, parsed, target.Options{Timeout: time.Minute, KeepArguments: true})
}

func (r *loadRig) overTLS(ctx context.Context) error {
	cert, key := filepath.Join(r.folder, "cert.pem"), filepath.Join(r.folder, "key.pem")
	openssl := filepath.Join(filepath.Dir(program("redis-8.8", "server")), "openssl")
	if _, err := tool.Run(ctx, nil, openssl, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost", "-keyout", key, "-out", cert); err != nil {
		return err
	}
	port, err := process.FreePort()
	if err != nil {
		return err
	}
	server, err := spawnWith(ctx, "--tls-port %s --tls-auth-clients no --tls-cert-file '%s' --tls-key-file '%s'", port, cert, key)
	if err != nil {
		return err
	}
	defer server.Close()
	err = preloadPeers(ctx, server, loadKeys, loadValueSize)
	for _, pipeline := range []int{1, 16} {
		if err == nil {
			err = r.besideBenchmark(ctx, "TLS", pipeline, "rediss://127.0.0.1:"+port+" --insecure "+onlyGETs, server, "-t get --tls --insecure -p "+port)
		}
	}
	return err
}

// inCluster gives both sides as many sockets, and as deep a pipeline on each. Each of the peer's
// connections keeps to one node, while bench spreads each pipeline over all three.
func (r *loadRig) inCluster(ctx context.Context) error {
	create := []string{"--cluster-yes", "--cluster", "create"}
	var node *target.Target
	for range 3 {
		bus, err := process.FreePort()
		if err != nil {
			return err
		}
		if node, err = spawnWith(ctx, "--cluster-enabled yes --cluster-port %s", bus); err != nil {
			return err
		}
		defer node.Close()
		create = append(create, node.Addr())
	}
	if _, err := tool.Run(ctx, nil, program("redis-8.8", "cli"), create...); err != nil {
		return err
	}
	time.Sleep(3 * time.Second) // for which a new primary refuses writes
	// The peer puts one of a node's slots into each name. With one name a slot, these writes leave few reads to miss.
	const peerKeys = "--cluster -r 1"
	_, err := benchmark(ctx, "redis-8.8", node, 200_000, peerKeys+" -t set -P 16")
	for _, pipeline := range []int{1, 16} {
		if err == nil {
			args := fmt.Sprintf("%s %s --connections 17 --pipeline %d", node.Addr(), onlyGETs, 3*pipeline)
			err = r.besideBenchmark(ctx, "a cluster of 3", pipeline, args, node, peerKeys+" -t get -c 51")
		}
	}
	return err
}

// withScripts gives bench an empty server, since it runs scripts only on a dedicated one.
func (r *loadRig) withScripts(ctx context.Context) error {
	const script = "return redis.call('GET',KEYS[1])"
	workload := filepath.Join(r.folder, "script.yaml")
	text := fmt.Sprintf("scripts: {get: %q}\ngroups:\n  - {name: key, keys: %d, distribution: uniform, preload: true, commands: {EVALSHA get 1 $key: 1}}\n", script, loadKeys)
	if err := os.WriteFile(workload, []byte(text), 0o600); err != nil {
		return err
	}
	conn, err := r.server.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	digest, err := conn.Call(ctx, "SCRIPT", "LOAD", script)
	if err != nil {
		return err
	}
	empty, err := spawn(ctx, program("redis-8.8", "server"))
	if err != nil {
		return err
	}
	defer empty.Close()
	return r.besideBenchmark(ctx, "a script", 16, empty.Addr()+" --dedicated --workload "+workload, r.server, "evalsha "+digest.Text+" 1 key:__rand_int__")
}

func (r *loadRig) withLargeValues(ctx context.Context) error {
	const keys, size = 100, 100_000
	server, err := spawn(ctx, program("redis-8.8", "server"))
	if err != nil {
		return err
	}
	defer server.Close()
	err = preloadPeers(ctx, server, keys, size)
	for reads, command := range []string{"SET", "GET"} {
		if err == nil {
			args := fmt.Sprintf("%s --shared --keys %d --value-size %d --read-ratio %d", server.Addr(), keys, size, reads)
			err = r.besideBenchmark(ctx, command+" of 100 kB", 1, args, server, fmt.Sprintf("-t %s -r %d -d %d", command, keys, size))
		}
	}
	return err
}

// verbatim has no peer that replays a capture. redis-benchmark sends the same GETs, and reads no file.
func (r *loadRig) verbatim(ctx context.Context) error {
	const lines, pipeline = 1_000_000, 16
	file, err := os.Create(filepath.Join(r.folder, "monitor.txt"))
	if err != nil {
		return err
	}
	capture := bufio.NewWriter(file)
	for line := range lines {
		fmt.Fprintf(capture, "%d.%06d [0 127.0.0.1:%d] \"GET\" %q\n", 1_700_000_000+line/1e6, line%1e6, 40_000+line/pipeline%loadConnections, peerKey(rand.IntN(loadKeys)))
	}
	if err := errors.Join(capture.Flush(), file.Close()); err != nil {
		return err
	}
	return r.besideBenchmark(ctx, "--verbatim", pipeline, r.server.Addr()+" --shared --verbatim --preload --duration 1h --trace "+file.Name(), r.server, "-t get")
}

// withRueidis has a bare loop over the library for its peer.
func (r *loadRig) withRueidis(ctx context.Context) error {
	return r.beside(ctx, "--client rueidis", r.server.Addr()+" --client rueidis "+onlyGETs, "rueidis alone", func(requests int64) (usage, error) {
		client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{r.server.Addr()}, DisableCache: true, ForceSingleClient: true, PipelineMultiplex: -1})
		if err != nil {
			return usage{}, err
		}
		defer client.Close()
		var callers errgroup.Group
		var sent atomic.Int64
		before := cpuOf(syscall.RUSAGE_SELF)
		for range loadConnections {
			callers.Go(func() (err error) {
				for err == nil && ctx.Err() == nil && sent.Add(1) <= requests {
					number := strconv.Itoa(rand.IntN(loadKeys))
					err = client.Do(context.Background(), client.B().Get().Key("key:"+strings.Repeat("0", 12-len(number))+number).Build()).Error()
				}
				return err
			})
		}
		err = errors.Join(callers.Wait(), ctx.Err())
		return usage{cpu: cpuOf(syscall.RUSAGE_SELF) - before, requests: requests}, err
	})
}
