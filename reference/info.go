package reference

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/internal/version"
	"github.com/evictbench/evictbench/reference/internal/system"
	"github.com/evictbench/evictbench/reference/internal/wire"
)

// redisVersion is the version whose behaviour the engine follows, and claims.
const redisVersion = "8.8.0"

// identity is what INFO says of the process. A Server fills in what an Engine lacks.
type identity struct {
	runID     string
	port      int
	startedAt int64
	is32Bit   bool
}

func serverCommands() []commandSpec {
	const noCluster = "ERR This instance has cluster support disabled"
	return []commandSpec{
		{"info", info},
		{"time", serverTime},
		{"role", role},
		{"command|count", func(c *Session, _ [][]byte) error { c.reply.Count(len(c.engine.commands)); return nil }},
		{"command|list", commandList},
		{"cluster", refuse(noCluster)},
		{"readonly", refuse(noCluster)},
		{"readwrite", refuse(noCluster)},
		{"debug", refuse("ERR DEBUG command not allowed.")},
	}
}

func serverTime(c *Session, _ [][]byte) error {
	now := c.engine.now
	c.reply.Strings([]string{strconv.FormatInt(now/1000, 10), strconv.FormatInt(now%1000*1000, 10)})
	return nil
}

func role(c *Session, _ [][]byte) error {
	c.reply.Array(3)
	c.reply.String("master")
	c.reply.Int(0)
	c.reply.Array(0)
	return nil
}

func commandList(c *Session, args [][]byte) error {
	if len(args) > 2 { // it has no filters
		return wire.ErrArity("command|list")
	}
	all := c.engine.allCommands()
	c.reply.Array(len(all))
	for _, cmd := range all {
		c.reply.String(cmd.name)
	}
	return nil
}

// infoText collects the lines of INFO.
type infoText struct{ strings.Builder }

func (t *infoText) linef(format string, args ...any) { fmt.Fprintf(t, format+"\r\n", args...) }
func (t *infoText) number(name string, n int64)      { t.linef("%s:%d", name, n) }
func (t *infoText) count(name string, n int)         { t.number(name, int64(n)) }

func (t *infoText) memory(name string, bytes uint64) {
	t.linef("%s:%d", name, bytes)
	size, unit := float64(bytes), 0
	for ; size >= 1024 && unit < 5; unit++ {
		size /= 1024
	}
	t.linef("%s_human:%.*f%c", name, min(2*unit, 2), size, "BKMGTP"[unit])
}

func info(c *Session, args [][]byte) error {
	wanted := map[string]bool{"default": len(args) == 1}
	for _, arg := range args[1:] {
		wanted[wire.Keyword(arg)] = true
	}
	e := c.engine
	var text infoText
	for _, section := range []struct {
		title string
		write func(*infoText)
	}{
		{"Server", e.serverInfo},
		{"Clients", e.clientsInfo},
		{"Memory", e.memoryInfo},
		{"Persistence", func(t *infoText) { t.linef("loading:0\r\nrdb_bgsave_in_progress:0\r\naof_enabled:0") }},
		{"Stats", e.statsInfo},
		{"Replication", func(t *infoText) { t.linef("role:master\r\nconnected_slaves:0") }},
		{"CPU", e.cpuInfo},
		{"Commandstats", e.commandsInfo},
		{"Errorstats", e.errorsInfo},
		{"Cluster", func(t *infoText) { t.linef("cluster_enabled:0") }},
		{"Keyspace", e.keyspaceInfo},
	} {
		name := strings.ToLower(section.title)
		if wanted[name] || wanted["all"] || wanted["everything"] || wanted["default"] && name != "commandstats" {
			if text.Len() > 0 {
				text.linef("")
			}
			text.linef("# %s", section.title)
			section.write(&text)
		}
	}
	c.reply.Verbatim("txt", text.String())
	return nil
}

func (e *Engine) serverInfo(t *infoText) {
	bits, uptime := 64, (e.now-cmp.Or(e.identity.startedAt, e.now))/1000
	if e.identity.is32Bit {
		bits = 32
	}
	t.linef("redis_version:%s", redisVersion)
	t.linef("server_name:evictbench")
	t.linef("evictbench_version:%s", version.Number)
	t.linef("redis_mode:standalone")
	t.linef("os:%s %s", runtime.GOOS, runtime.GOARCH)
	t.count("arch_bits", bits)
	t.count("process_id", os.Getpid())
	t.linef("run_id:%s", e.identity.runID)
	t.count("tcp_port", e.identity.port)
	t.number("server_time_usec", e.now*1000)
	t.number("uptime_in_seconds", uptime)
	t.number("uptime_in_days", uptime/(24*60*60))
	t.count("hz", e.hz())
	t.count("configured_hz", e.settings.cache.Hz)
	t.number("lru_clock", e.now/1000%(1<<24))
}

func (e *Engine) clientsInfo(t *infoText) {
	subscribers := 0
	for _, c := range e.sessions {
		subscribers += min(c.subscriptionCount(), 1)
	}
	t.count("connected_clients", len(e.sessions))
	t.count("maxclients", e.settings.maxClients)
	t.count("blocked_clients", e.blocking.clients)
	t.count("tracking_clients", len(e.tracker.clients))
	t.count("pubsub_clients", subscribers)
	t.count("total_watched_keys", len(e.watchers))
}

func (e *Engine) memoryInfo(t *infoText) {
	used := e.cache.Used()
	t.memory("used_memory", uint64(used))
	t.memory("used_memory_peak", uint64(max(used, e.stats.peakMemory)))
	t.number("used_memory_startup", memory.ReferenceEmpty)
	t.count("number_of_cached_scripts", len(e.scripts.bySHA))
	t.memory("maxmemory", e.settings.maxMemory)
	t.linef("maxmemory_policy:%s", e.settings.cache.Policy)
	t.count("mem_not_counted_for_evict", 0)
	t.number("mem_clients_normal", e.unsentBytes)
	t.count("lazyfree_pending_objects", 0)
}

func (e *Engine) statsInfo(t *infoText) {
	s, decided := &e.stats, e.cache.Stats()
	t.number("total_connections_received", s.connections)
	t.number("total_commands_processed", s.commands)
	t.number("instantaneous_ops_per_sec", s.commandsPerSecond)
	t.number("total_net_input_bytes", s.bytesIn)
	t.number("total_net_output_bytes", s.bytesOut)
	t.number("rejected_connections", s.rejectedConnections)
	t.number("expired_subkeys", s.data.ExpiredFields)
	t.number("expired_subkeys_active", s.expiredFieldsActive)
	t.number("expired_keys", decided.Expired+s.data.ExpiredOnArrival)
	t.number("expired_keys_active", decided.ExpiredActive)
	t.linef("expired_stale_perc:%.2f", 100*decided.StaleShare)
	t.number("expired_time_cap_reached_count", decided.CyclesCut)
	t.number("expire_cycle_cpu_milliseconds", s.cycleTime.Milliseconds())
	t.number("evicted_keys", decided.Evicted)
	t.number("evicted_clients", 0)
	t.number("evicted_scripts", s.evictedScripts)
	t.number("keyspace_hits", s.hits)
	t.number("keyspace_misses", s.misses)
	t.count("pubsub_channels", e.subscribers[toChannel].Len())
	t.count("pubsub_patterns", e.subscribers[toPattern].Len())
	t.count("tracking_total_keys", len(e.tracker.readers))
	t.count("tracking_total_items", e.tracker.items())
	t.number("total_error_replies", s.errorReplies)
	t.number("client_output_buffer_limit_disconnections", s.droppedClients)
}

func (e *Engine) cpuInfo(t *infoText) {
	if kernel, user, known := system.CPUTime(); known {
		t.linef("used_cpu_sys:%.6f", kernel.Seconds())
		t.linef("used_cpu_user:%.6f", user.Seconds())
	}
}

func (e *Engine) commandsInfo(t *infoText) {
	for _, cmd := range e.allCommands() {
		if cmd.calls+cmd.rejected > 0 {
			t.linef("cmdstat_%s:calls=%d,rejected_calls=%d,failed_calls=%d", cmd.name, cmd.calls, cmd.rejected, cmd.failed)
		}
	}
}

func (e *Engine) errorsInfo(t *infoText) {
	for _, class := range slices.Sorted(maps.Keys(e.stats.errorClasses)) {
		t.linef("errorstat_%s:count=%d", strings.ReplaceAll(class, ":", "_"), e.stats.errorClasses[class])
	}
}

func (e *Engine) keyspaceInfo(t *infoText) {
	for number, db := range e.databases {
		if s := e.cache.DB(number); s.Keys > 0 {
			t.linef("db%d:keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d", number, s.Keys, s.Deadlines, s.AverageTTL, db.volatileHashes)
		}
	}
}
