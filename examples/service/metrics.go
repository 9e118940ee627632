package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/dataframe"
)

// metrics counts the actions of a session.
type metrics struct {
	actions, failures, nanoseconds atomic.Int64
}

// record is called after each action, from many goroutines at once.
func (m *metrics) record(_ context.Context, p *dataframe.Profile) {
	m.actions.Add(1)
	m.nanoseconds.Add(p.Elapsed.Nanoseconds())
	if p.Err != nil {
		m.failures.Add(1)
	}
}

// text returns the figures in the format that Prometheus reads.
func (m *metrics) text(now dataframe.Stats) string {
	var out strings.Builder
	fmt.Fprintln(&out, "gleed_actions_total", m.actions.Load())
	fmt.Fprintln(&out, "gleed_action_failures_total", m.failures.Load())
	fmt.Fprintln(&out, "gleed_action_seconds_total", time.Duration(m.nanoseconds.Load()).Seconds())
	fmt.Fprintln(&out, "gleed_running_actions", now.RunningActions)
	fmt.Fprintln(&out, "gleed_memory_used_bytes", now.MemoryUsed)
	fmt.Fprintln(&out, "gleed_memory_limit_bytes", now.MemoryLimit)
	fmt.Fprintln(&out, "gleed_spilled_bytes", now.SpilledBytes)
	return out.String()
}
