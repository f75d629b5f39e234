package process

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// CPU is for how long all the server's threads have run, to 10 ms. Only Linux tells, and it is 0 elsewhere.
func (p *Process) CPU() time.Duration {
	const userField, systemField, tick = 14, 15, 10 * time.Millisecond
	return time.Duration(p.statField(userField)+p.statField(systemField)) * tick
}

// Resident is how many bytes of the server are in memory. Only Linux tells, and it is 0 elsewhere.
func (p *Process) Resident() int64 {
	const pagesField = 24
	return p.statField(pagesField) * int64(os.Getpagesize())
}

// statField numbers the fields as proc_pid_stat(5) does. It is 0 for a wrapper, whose figures are not its server's.
func (p *Process) statField(number int) (value int64) {
	const firstAfterName = 3
	id := p.serverID.Load()
	if children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", id, id)); len(children) > 0 {
		return 0
	}
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	// The name may hold spaces and brackets.
	if fields := strings.Fields(string(stat)[strings.LastIndex(string(stat), ")")+1:]); number-firstAfterName < len(fields) {
		_, _ = fmt.Sscan(fields[number-firstAfterName], &value)
	}
	return value
}
