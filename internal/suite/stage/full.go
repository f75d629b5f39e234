package stage

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// This file takes a server over a limit that cannot be set, and sees that it is.

// A stretch is a command that makes a long string of a missing key.
type stretch struct {
	command func(key string, bytes int64) []string
	// zeros says that its arguments are short and its string is zeros, which may take no memory.
	zeros bool
}

// stretches has SET last, since Redis counts a command's arguments against the limit before it runs.
var stretches = [...]stretch{
	{func(key string, n int64) []string { return []string{"SETRANGE", key, strconv.FormatInt(n, 10), "x"} }, true},
	{func(key string, n int64) []string { return []string{"SETBIT", key, strconv.FormatInt(8*n, 10), "1"} }, true},
	{func(key string, n int64) []string {
		noise := make([]byte, n)
		rand.Read(noise)
		return []string{"SET", key, base64.StdEncoding.EncodeToString(noise)}
	}, false},
}

// filling is what a run has learnt of the stretches.
type filling struct {
	worked   int                  // the last that did
	unheeded [len(stretches)]bool // after these, the server has gone on taking writes
}

// Overfill stores more than the limit under a key, and returns the command that did it once the server is seen to be full.
// It returns a skip if none does.
func (st *Stage) Overfill(ctx context.Context, key string) ([]string, error) {
	const beyond = 1 << 20
	var failures []string
	for turn := range stretches {
		way := (st.filling.worked + turn) % len(stretches)
		args := stretches[way].command(key, st.Supply.Limit+beyond)
		failure, err := st.overfillBy(ctx, way, args)
		if err != nil || failure == "" {
			st.filling.worked = way
			return args, err
		}
		failures = append(failures, args[0]+" "+failure)
		if _, err := st.Pool.Ask(ctx, "DEL", key); err != nil {
			return args, err
		}
	}
	return nil, verdict.Skipf("the server cannot be taken over its limit: %s", strings.Join(failures, ", "))
}

// overfillBy says how a stretch failed, or nothing.
func (st *Stage) overfillBy(ctx context.Context, way int, args []string) (failure string, err error) {
	reply, err := st.Pool.Ask(ctx, args...)
	switch {
	case reply.Kind == resp.Error, !stretches[way].zeros && wire.IsLost(err): // it may hang up on a long value
		return "is refused", nil
	case err != nil:
		return "", err
	}
	refuses := func() (bool, error) { return st.refusesWrite(ctx) }
	if full, err := refuses(); full || err != nil {
		return "", err
	}
	if stored, err := st.holds(ctx, args[1], st.Supply.Limit); !stored {
		return "stores nothing", err
	}
	if !st.filling.unheeded[way] {
		if full, err := awaitSense(ctx, refuses); full || err != nil {
			return "", err
		}
		st.filling.unheeded[way] = true
	}
	// A server that takes writes although it is over its limit is for the cases to judge.
	info, err := st.Target.Deployment.Info(ctx)
	if err != nil && !judge.IsRejection(err) {
		return "", err
	}
	if memory, _ := info.Memory(); stretches[way].zeros && memory.Used <= st.Supply.Limit {
		return "is not seen to take memory", nil
	}
	return "", nil
}

func (st *Stage) refusesWrite(ctx context.Context) (bool, error) {
	key := st.Facts.Prefix + "full"
	reply, err := st.Pool.Ask(ctx, "SET", key, "v")
	if err != nil || reply.Err() != nil {
		return err == nil, err
	}
	_, err = st.Pool.Ask(ctx, "DEL", key)
	return false, err
}

// holds reports whether a key is a string of at least so many bytes.
func (st *Stage) holds(ctx context.Context, key string, bytes int64) (bool, error) {
	length, err := st.Pool.Ask(ctx, "STRLEN", key)
	if err != nil || length.Err() == nil {
		return length.Int >= bytes, err
	}
	value, err := st.Pool.Ask(ctx, "GET", key)
	return int64(len(value.Text)) >= bytes, err
}

// Stretch returns a command with short arguments that is seen to make a long string of a missing key, or a skip.
func (st *Stage) Stretch(ctx context.Context, key string, bytes int64) ([]string, error) {
	const sampleBytes = 1000
	sample := st.Facts.Prefix + "stretched"
	for _, way := range stretches {
		if !way.zeros {
			continue
		}
		if _, err := st.Pool.Ask(ctx, way.command(sample, sampleBytes)...); err != nil {
			return nil, err
		}
		stored, err := st.holds(ctx, sample, sampleBytes)
		if err == nil {
			_, err = st.Pool.Ask(ctx, "DEL", sample)
		}
		if stored || err != nil {
			return way.command(key, bytes), err
		}
	}
	return nil, verdict.Skipf("it needs SETRANGE or SETBIT to make a long string of a missing key")
}
