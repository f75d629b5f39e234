package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// isStopped reports whether no thread of a process, or of one that it has started, can run.
func isStopped(id string) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%s/task/*", id)) // what has gone does not run
	for _, thread := range threads {
		stat, _ := os.ReadFile(filepath.Join(thread, "stat"))
		state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
		if bytes.HasPrefix(state, []byte("R")) || bytes.HasPrefix(state, []byte("S")) {
			return false
		}
		children, _ := os.ReadFile(filepath.Join(thread, "children"))
		for child := range strings.FieldsSeq(string(children)) {
			if !isStopped(child) {
				return false
			}
		}
	}
	return true
}
