// Package logs reads the commands that a spawned server sends to its replicas and adds to its AOF.
package logs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/target"
)

// ErrSilent says that a log has had nothing new for as long as a server may take.
var ErrSilent = errors.New("nothing more for " + judge.FullPatience.String())

// ErrNoLog says that a server keeps no such log, or none that is like Redis's.
var ErrNoLog = errors.New("no such log")

// Tap reads one log.
type Tap struct {
	// Name completes "what is …".
	Name string
	io.Closer

	commands *resp.Reader
	selected string // the database that the log has last selected
	home     string // the target's database
}

// OfReplicas joins a server as a replica that never answers, and passes over the data that it starts with.
func OfReplicas(ctx context.Context, t *target.Target) (*Tap, error) {
	c, err := t.Deployment.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.Queue(ctx, "SYNC"), c.Flush(ctx)); err != nil {
		c.Close()
		return nil, err
	}
	socket := c.Detach()
	stream := bufio.NewReader(patient{ctx, func(into []byte) (int, error) { return readBriefly(socket, into) }})
	if err := skipSnapshot(stream); err != nil {
		socket.Close()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: SYNC gives %w", ErrNoLog, err))
	}
	return newTap(t, "sent to replicas", socket, stream), nil
}

func skipSnapshot(stream *bufio.Reader) error {
	const mostKeepAlives = 10 // a server sends an empty line every second until it has saved
	for range mostKeepAlives {
		line, err := stream.ReadSlice('\n')
		if err != nil {
			return err
		}
		header := strings.TrimSpace(string(line))
		if size, ok := resp.ParseInt(strings.TrimPrefix(header, "$")); ok {
			_, err = io.CopyN(io.Discard, stream, size)
			return err
		} else if header != "" {
			return errors.New(resp.Quote(header))
		}
	}
	return ErrSilent
}

// OfAOF reads the file that a server appends to, from its start.
func OfAOF(ctx context.Context, t *target.Target) (*Tap, error) {
	setting := map[string]string{}
	for _, name := range []string{"appendonly", "dir", "appenddirname", "appendfilename"} {
		value, err := t.Settings.Get(ctx, name)
		if err != nil && !judge.IsRejection(err) {
			return nil, err
		}
		setting[name] = value
	}
	if setting["appendonly"] != "yes" {
		return nil, fmt.Errorf("%w: appendonly is not on", ErrNoLog)
	}
	path := filepath.Join(setting["dir"], setting["appendfilename"])
	parts, _ := os.ReadDir(filepath.Join(setting["dir"], setting["appenddirname"])) // without them, it is one file
	for _, part := range parts {
		if strings.HasSuffix(part.Name(), ".incr.aof") {
			path = filepath.Join(setting["dir"], setting["appenddirname"], part.Name())
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoLog, err)
	}
	return newTap(t, "added to the AOF", file, patient{ctx, func(into []byte) (int, error) { return readOrPause(ctx, file, into) }}), nil
}

// pause is how long one try at reading waits.
const pause = time.Millisecond

// patient counts its tries, so that a stalled machine stretches its patience.
type patient struct {
	ctx context.Context
	try func(into []byte) (int, error)
}

func (p patient) Read(into []byte) (int, error) {
	for range judge.FullPatience / pause {
		if n, err := p.try(into); n > 0 || err != nil || p.ctx.Err() != nil {
			return n, cmp.Or(context.Cause(p.ctx), err)
		}
	}
	return 0, ErrSilent
}

func readBriefly(socket net.Conn, into []byte) (int, error) {
	if err := socket.SetReadDeadline(time.Now().Add(pause)); err != nil {
		return 0, err
	}
	n, err := socket.Read(into)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return n, nil
	}
	return n, err
}

func readOrPause(ctx context.Context, file *os.File, into []byte) (int, error) {
	n, err := file.Read(into)
	if errors.Is(err, io.EOF) {
		return n, interrupt.Sleep(ctx, pause)
	}
	return n, err
}
