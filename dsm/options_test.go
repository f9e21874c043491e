package dsm

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/spec"
)

func TestConfigure(t *testing.T) {
	const on = "DD_DATA_STREAMS_ENABLED=True "
	for _, c := range []struct {
		config    spec.DataStreams
		env, want string // the URL, key and env, or part of the error
	}{
		{spec.DataStreams{}, "DD_API_KEY=k DD_AGENT_HOST=agent DD_ENV=prod", "||prod"},
		{spec.DataStreams{}, on + "DD_TRACE_AGENT_URL=unix:///run/a DD_AGENT_HOST=agent", "unix:///run/a||"},
		{spec.DataStreams{}, on + "DD_AGENT_HOST=::1 DD_API_KEY=k", "http://[::1]:8126||"},
		{spec.DataStreams{}, on + "DD_TRACE_AGENT_PORT=1", "http://localhost:1||"},
		{spec.DataStreams{APIKey: "k"}, "DD_AGENT_HOST=agent", "https://trace.agent.datadoghq.com/api|k|none"},
		{spec.DataStreams{APIKey: "k", Env: "a"}, "DD_SITE=Datadoghq.EU DD_ENV=b", "https://trace.agent.datadoghq.eu/api|k|a"},
		{spec.DataStreams{AgentURL: "http://agent:1", APIKey: "k"}, "", "http://agent:1||"},
		{spec.DataStreams{Enabled: new(false), APIKey: "k"}, on, "||"},
		{spec.DataStreams{}, "DD_DATA_STREAMS_ENABLED=maybe", "must be true or false"},
		{spec.DataStreams{}, on + "DD_TRACE_AGENT_URL=agent:8126", "must be http://HOST:PORT"},
		{spec.DataStreams{APIKey: "k"}, "DD_SITE=https://datadoghq.eu", "must be a bare name"},
	} {
		options, err := Configure(c.config, func(name string) string {
			_, rest, _ := strings.Cut(c.env, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		got := options.URL + "|" + string(options.APIKey) + "|" + options.Env
		if err == nil && got != c.want || err != nil && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v with %s: got %s, %v; want %s", c.config, c.env, got, err, c.want)
		}
	}
}
