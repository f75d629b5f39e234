package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/workloads"
)

// capturedWindow is Window for a capture. Only a read that something may follow holds up its key,
// and a write that a blocked command may be waiting for ends the window.
func (c *Client) capturedWindow(requests []workloads.Request, details []workloads.Detail, most int) []Step {
	var window []Step
	for i, r := range requests[:min(len(requests), most)] {
		d := &details[i]
		waits := func(s Step) bool {
			return (s.Fill || s.Detail.Then != nil) && (s.Key == r.Key || d.Command != nil && len(d.Command.Others) > 0)
		}
		if slices.ContainsFunc(window, waits) {
			break
		}
		window = append(window, Step{Request: r, Detail: d})
		if blocks(d.Command) || r.Op != workloads.Read && c.waiterFor(r.Key, d.Command) >= 0 {
			break
		}
	}
	return window
}

// commandBytes is what a request's own commands may send.
func commandBytes(d *workloads.Detail) (bytes int64) {
	if d == nil || d.Command == nil {
		return 0
	}
	for i := 0; d.Refill != nil && i < len(d.Refill.Commands); i++ {
		bytes += d.Refill.Commands[i].Bytes()
	}
	return bytes + d.Command.Bytes()
}

// spell puts a step's keys into a command, and moves its times to the server's clock.
func (c *Client) spell(command *workloads.CapturedCommand, step *Step) []string {
	packed := command.AppendWords(nil)
	if !command.Takes(len(packed)) { // one of several keys that are read together
		return []string{"TOUCH", c.name(step.Request)}
	}
	words := lists.Map(packed, spelt)
	words[0], _, _ = strings.Cut(command.Name, "|")
	for _, place := range commands.AppendKeys(nil, command.Keys, packed) {
		key := step.Request
		if number := workloads.KeyNumber(packed[place]); number > 0 {
			key = workloads.Request{Key: command.Others[number-1].ID, KeySize: command.Others[number-1].NameSize}
		}
		words[place] = c.name(key)
	}
	began := time.UnixMilli(step.Detail.Usage.Began)
	if d, found := command.Deadline(words); found && d.Unix {
		words[d.Word] = strconv.FormatInt(d.Amount+int64(time.Since(began.Add(step.Sent))/d.Unit), 10)
	}
	if place := slices.Index(words, "*"); words[0] == "XADD" && place > 0 && (len(words)-place)%2 == 1 {
		words[place] = c.entryID(began.Add(step.Time).UnixMilli())
	}
	return words
}

// spelt returns a word, or one as long as what it stands in for.
func spelt(word []byte) string {
	if !memory.NeedsStandIn(word) {
		return string(word)
	}
	return workloads.Value(memory.Digest(word), memory.Length(word))
}

// entryID is the id that the captured server is likely to have given an entry at that time, and its clients to name.
func (c *Client) entryID(millis int64) string {
	if c.entry.sequence++; millis > c.entry.millis {
		c.entry.millis, c.entry.sequence = millis, 0
	}
	return fmt.Sprintf("%d-%d", c.entry.millis, c.entry.sequence)
}

// queueCaptured follows a read with EXISTS, since an empty reply need not mean that the key is missing.
func (c *Client) queueCaptured(step *Step) {
	if blocks(step.Detail.Command) {
		c.queueBlocking(step)
		return
	}
	words := c.spell(step.Detail.Command, step)
	c.queueWords(sent{step: step, words: words, tellsHit: words[0] == "EXISTS"})
	if step.Op == workloads.Read && words[0] != "EXISTS" {
		c.queueWords(sent{step: step, words: []string{"EXISTS", c.name(step.Request)}, tellsHit: true})
	}
}

func (c *Client) queueRefill(step *Step) {
	for _, command := range step.Detail.Refill.Commands {
		if !blocks(&command) {
			c.queueWords(sent{step: step, words: c.spell(&command, step)})
		}
	}
	if step.TTL > 0 {
		c.queueWords(sent{step: step, words: []string{"PEXPIRE", c.name(step.Request), strconv.FormatInt(step.TTL.Milliseconds(), 10)}})
	}
}

// takeCaptured passes over the errors that the application would have got too, such as that of RENAME for an evicted key.
func takeCaptured(command sent, result rueidis.RedisResult) error {
	if failure, refused := rueidis.IsRedisErr(result.Error()); refused {
		text := failure.Error()
		if strings.Contains(strings.ToLower(text), "unknown command") || strings.HasPrefix(text, "NOPERM") {
			return fmt.Errorf("the server refused %s: %w", command.words[0], resp.ServerError(text))
		}
		command.step.Refused = command.step.Refused || strings.HasPrefix(text, "OOM")
		command.step.Hit = command.step.Hit || command.tellsHit && strings.HasPrefix(text, "WRONGTYPE")
		return nil
	}
	if !command.tellsHit && result.NonRedisError() == nil {
		return nil
	}
	reply, err := answer(result, command.words...)
	command.step.Hit = reply.Int > 0 || reply.Kind == resp.Bulk
	return err
}
