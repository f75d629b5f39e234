package experiment

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
)

type lfuCounter struct {
	keys        int  // for each factor
	awaitMinute bool // without it, a decay by the clock cannot show
}

func (s lfuCounter) run(l *lab) {
	saturates := l.claim("saturates-within-a-million", "At lfu-log-factor 10 the counter saturates at 255 within a million hits.",
		atLeast(255, "the counter after a million hits"))
	alwaysDecays := l.claim("decay-time-0-always-decays", "An lfu-decay-time of 0 always decays the counter.",
		atLeast(1, "the fall of a counter that is read 100 times and left over a minute's boundary"))
	l.method("Live: for each lfu-log-factor, %d keys are hit with TOUCH, and OBJECT FREQ gives the median counter. "+
		"Then a key is left idle until the server's clock passes a whole minute. Model: a saturated counter is left idle for five hours.", s.keys)
	s.modelDecay(l)

	l.Empty()
	l.Set("maxmemory-policy", "allkeys-lfu")
	l.Set("lfu-decay-time", "0")
	// The idle keys are made first, so that the other work shortens the wait for the minute.
	// The control is a key of its own, since on Valkey reading a counter restarts its decay.
	idle, controlKey := l.Key(0), l.Key(1)
	l.Set("lfu-log-factor", "0")
	for _, key := range []string{idle, controlKey} {
		l.Call("SET", key, value(0, 1))
		hit(l, key, 100)
	}
	before, nextMinute := frequency(l, idle), l.ServerTime().Truncate(time.Minute).Add(time.Minute)

	saturated := s.rise(l)
	saturates.decide(saturated, fromLive, "The range is over %d keys.", s.keys)

	if s.awaitMinute {
		// A server may read its clock only once a second.
		l.Sleep(min(nextMinute.Sub(l.ServerTime()), time.Minute) + 1100*time.Millisecond)
	}
	var after float64
	for range 100 {
		after = frequency(l, idle)
	}
	l.Set("lfu-decay-time", "1")
	control := frequency(l, controlKey)
	l.metric(before-after, "decay_at_decay_time_0")
	l.metric(before-control, "decay_at_decay_time_1")
	if after == before && control == before {
		alwaysDecays.cannotTell("the counter did not fall at lfu-decay-time 1 either, so the wait was too short to show a decay.")
	} else {
		alwaysDecays.decide(exactly(before-after), fromLive, "It went from %v to %v, while its twin fell to %v at lfu-decay-time 1.", before, after, control)
	}
}

// rise returns the counters after a million hits at factor 10.
func (s lfuCounter) rise(l *lab) (saturated estimate) {
	chart := lines("The counter by lfu-log-factor (live)", "hits", "counter")
	chart.X.Log = true
	for f, factor := range []int{0, 1, 10, 100} {
		l.Set("lfu-log-factor", strconv.Itoa(factor))
		line, done, counters := results.Series{Name: fmt.Sprint("factor ", factor)}, 0, make([]float64, s.keys)
		for hits := 100; hits <= 1_000_000; hits *= 10 {
			for i := range counters {
				key := l.Key(2 + f*s.keys + i)
				if done == 0 {
					l.Call("SET", key, value(i, 1))
				}
				hit(l, key, hits-done)
				counters[i] = frequency(l, key)
			}
			done = hits
			addPoint(&line, float64(hits), repeated(counters).value)
			l.metric(repeated(counters).value, "counter_factor_%d_hits_%d", factor, hits)
		}
		if factor == 10 {
			saturated = repeated(counters)
		}
		chart.Series = append(chart.Series, line)
		l.chart(chart)
	}
	return saturated
}

// hit accesses a key a whole number of hundreds of times. TOUCH counts each mention.
func hit(l *lab, key string, times int) {
	touch := append([]string{"TOUCH"}, slices.Repeat([]string{key}, 100)...)
	l.Pipeline(times/100, func(int) []string { return touch })
}

func frequency(l *lab, key string) float64 { return float64(l.Call("OBJECT", "FREQ", key).Int) }

func (lfuCounter) modelDecay(l *lab) {
	chart := lines("An idle counter by lfu-decay-time (model)", "minutes idle", "counter")
	for _, decayTime := range []int{0, 1, 2, 10} {
		config := cache.DefaultConfig()
		config.Policy, config.LFUDecayTime = cache.AllKeysLFU, decayTime
		c := cache.New(config, l.seed, nil)
		c.Insert(0, 0, 1, model.Epoch)
		c.SetFrequency(0, 255, model.Epoch)
		after := func(minutes int64) float64 { return float64(c.Frequency(0, model.Epoch+minutes*60_000)) }
		line := results.Series{Name: fmt.Sprint("decay time ", decayTime)}
		for minutes := int64(0); minutes <= 300; minutes += 15 {
			addPoint(&line, float64(minutes), after(minutes))
		}
		l.metric(after(60), "model_counter_after_an_hour_decay_time_%d", decayTime)
		chart.Series = append(chart.Series, line)
	}
	l.chart(chart)
}
