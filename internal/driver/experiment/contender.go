package experiment

import (
	"fmt"
	"strconv"
	"time"

	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/replay"
	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/workloads"
	"github.com/evictbench/evictbench/workloads/priority"
)

// application uses a cache as a program would, a few requests at a time, through
// the recipe or through GET and SET. Both go through one rueidis client, and so
// pay for the same buffers.
type application struct {
	*lab
	contender
	redis  rueidis.Client
	plain  *replay.Client
	recipe *priority.Cache // nil for a policy of the server

	refused int // writes that got the OOM error
}

const (
	steerEvery = 200 // requests between two looks at the memory
	windowSize = 8
)

func (c contender) compete(l *lab, requests []workloads.Request, budget float64, counted func(workloads.Request) bool) score {
	l.Empty()
	l.Set("maxmemory-policy", c.policy.String())
	l.tune(model.DefaultVariant(c.policy.String()))
	// The recipe's concurrent calls would switch pipelining on for it alone, which changes the round trip.
	redis, err := l.Target.Client(l.Ctx, func(o *rueidis.ClientOption) { o.AlwaysPipelining = true })
	if !l.OK(err) {
		return score{}
	}
	defer redis.Close()
	app := &application{lab: l, contender: c, redis: redis}
	app.plain = replay.NewClient(redis, app.name)

	// A server allocates on the first use of a command or a script, so each is used before the baseline.
	app.setCap(1)
	for i := range min(len(requests), 40) {
		app.serve(replay.Window(requests[i/2:], 1))
	}
	app.setCap(len(requests))
	l.Empty()
	baseline, limit := l.SettledMemory(), 0.0
	if c.ranking == nil {
		limit = baseline + budget
	}
	l.Limit(limit)

	played, start := newPlayback(requests), time.Now()
	var memory []float64
	for done, steered := 0, 0; done < len(requests) && l.OK(); {
		window := replay.Window(requests[done:], windowSize)
		if wait := window[0].Time - time.Since(start); paceOf(c.policy) == paced && wait > 10*time.Millisecond {
			l.Sleep(wait)
		}
		app.serve(window)
		for _, step := range window {
			played.hits[done] = step.Hit
			done++
		}
		if done >= steered+steerEvery {
			used := l.UsedMemory() - baseline
			app.steer(budget / used)
			if counted(window[0].Request) {
				memory = append(memory, used)
			}
			steered = done
		}
	}
	if paceOf(c.policy) == paced && l.OK() {
		l.checkPace(c.policy.String(), requests, time.Since(start))
	}
	l.findKept(played, app.name)
	l.Limit(limit)

	got := scoreOf(played, counted)
	got.memory = stat.Mean(memory, nil)
	got.writeCPU, got.writeTrips = app.writeCost(played)
	l.excusesRefusals(c.policy, app.refused)
	return got
}

func (a *application) prefix() string { return a.Target.Prefix() + "{p}" }

func shortName(r workloads.Request) string { return strconv.Itoa(int(r.Key)) }

// name is the key's name on the server, which the recipe documents.
func (a *application) name(r workloads.Request) string { return a.prefix() + "k:" + shortName(r) }

func (a *application) setCap(keys int) {
	if a.ranking != nil && a.OK() {
		var err error
		a.recipe, err = priority.New(a.redis, priority.Config{Prefix: a.prefix(), MaxKeys: max(keys, 1), Ranking: *a.ranking})
		a.OK(err)
	}
}

// steer moves the recipe's cap towards the memory budget, given the ratio of
// that to the memory in use. It goes half of the way, since the keys at the
// margin may be much larger than the mean.
func (a *application) steer(room float64) {
	if a.ranking != nil && finite(room) && room > 0 {
		a.setCap(int(float64(a.Call("ZCARD", a.prefix()+"index").Int) * (1 + room) / 2))
	}
}

// serve plays a window's requests side by side, and fills each miss.
func (a *application) serve(window []replay.Step) {
	switch {
	case !a.OK():
	case a.recipe == nil:
		a.servePlainly(window)
	case len(window) == 1:
		a.OK(a.useRecipe(&window[0]))
	default:
		var group errgroup.Group
		for i := range window {
			group.Go(func() error { return a.useRecipe(&window[i]) })
		}
		a.OK(group.Wait())
	}
}

func (a *application) servePlainly(window []replay.Step) {
	for i, step := range window {
		if a.policy.Volatile() && !isVIP(step.Request) {
			window[i].TTL = time.Hour
		}
	}
	_, err := a.plain.Play(a.Ctx, window)
	a.OK(err, a.Ctx.Err())
	for _, step := range window {
		if step.Refused {
			a.refused++
		}
	}
	if a.refused > mostStrayRefusals {
		a.OK(fmt.Errorf("under %s the server keeps refusing writes with the OOM error", a.policy))
	}
}

func (a *application) useRecipe(step *replay.Step) (err error) {
	defer panics.AsError(&err)
	if step.Op == workloads.Read {
		var got []byte
		got, step.Hit, err = a.recipe.Get(a.Ctx, shortName(step.Request))
		if step.Hit && string(got) != value(int(step.Key), max(len(got), 1)) {
			return fmt.Errorf("the server answered a read with %.40q, which was never written", got)
		}
	}
	if err != nil || step.Hit {
		return err
	}
	item := priority.Item{Key: shortName(step.Request), Value: []byte(value(int(step.Key), int(step.ValueSize)))}
	if isVIP(step.Request) {
		item.Class = priority.VIP
	}
	_, err = a.recipe.Set(a.Ctx, item)
	return err
}

// writeCost writes new normal keys into the full cache, in rounds. It returns
// the server's CPU a write in each round, and every round trip, in µs.
func (a *application) writeCost(played playback) (cpu, trips []float64) {
	const rounds = 7
	key := uint32(len(played.kept))
	for range rounds {
		before, writes := a.CPUMillis(a.Info("cpu")), played.requests[:len(played.requests)/60]
		for _, r := range writes {
			key++
			write := []replay.Step{{Request: workloads.Request{Op: workloads.Write, Key: key, ValueSize: r.ValueSize}}}
			trips = append(trips, 1000*workbench.TimeMS(func() { a.serve(write) }))
		}
		cpu = append(cpu, 1000*(a.CPUMillis(a.Info("cpu"))-before)/float64(len(writes)))
	}
	return cpu, trips
}
