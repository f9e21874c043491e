package dsm

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/sirupsen/logrus"

	"source-sqs/spec"
)

const agentSocket = "/var/run/datadog/apm.socket"

var siteName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)

// Options name this process as a node of a pathway, and say where its checkpoints go.
type Options struct {
	// Service names the node. Empty means "source-sqs".
	Service string
	// Env is the env tag, which is part of every pathway's hash.
	Env string
	// Version is the version tag.
	Version string

	// URL is an agent's, as http://, https:// or unix://, or that of Datadog's API.
	// If it is empty, nothing is exported and only waits are measured.
	URL string
	// APIKey is for Datadog's API. An agent adds its own.
	APIKey spec.Secret

	// Log takes warnings of failed exports. Nil logs nothing.
	Log logrus.FieldLogger
}

// Configure makes Options from a configuration and, for what that leaves out,
// from Datadog's variables. getenv is usually [os.Getenv].
func Configure(config spec.DataStreams, getenv func(string) string) (Options, error) {
	variable := func(name string) string { return strings.TrimSpace(getenv(name)) }
	options := Options{
		Service: cmp.Or(config.Service, variable("DD_SERVICE")),
		Env:     cmp.Or(config.Env, variable("DD_ENV")),
		Version: cmp.Or(config.Version, variable("DD_VERSION")),
	}
	on, err := switchedOn(config, variable("DD_DATA_STREAMS_ENABLED"))
	if !on {
		return options, err
	}

	agent, key := config.AgentURL, config.APIKey
	if agent == "" && key == "" {
		key = spec.Secret(variable("DD_API_KEY"))
		agent = findAgent(variable, key != "")
	}
	if agent != "" {
		options.URL = agent
		spec.DataStreams{AgentURL: agent}.Check(func(_, text string) {
			err = errors.New("the Datadog agent's URL, from dataStreams.agentUrl, DD_TRACE_AGENT_URL or DD_AGENT_HOST, " + text)
		})
		return options, err
	}

	site := strings.ToLower(cmp.Or(config.Site, variable("DD_SITE"), "datadoghq.com"))
	if !siteName.MatchString(site) {
		return options, errors.New("the Datadog site, from dataStreams.site or DD_SITE, must be a bare name such as datadoghq.eu")
	}
	options.URL, options.APIKey = "https://trace.agent."+site+"/api", key
	options.Env = cmp.Or(options.Env, "none") // what an agent would fill in
	return options, nil
}

func switchedOn(config spec.DataStreams, variable string) (bool, error) {
	switch {
	case config.Enabled != nil:
		return *config.Enabled, nil
	case config.AgentURL != "" || config.APIKey != "":
		return true, nil
	}
	on, err := strconv.ParseBool(strings.ToLower(cmp.Or(variable, "false")))
	if err != nil {
		return false, fmt.Errorf("DD_DATA_STREAMS_ENABLED must be true or false, not %q", variable)
	}
	return on, nil
}

// findAgent looks where Datadog's tracers do, but does not default to localhost if there is an API key.
func findAgent(variable func(string) string, haveKey bool) string {
	if url := variable("DD_TRACE_AGENT_URL"); url != "" {
		return url
	}
	host, port := strings.Trim(variable("DD_AGENT_HOST"), "[]"), variable("DD_TRACE_AGENT_PORT")
	if host == "" && port == "" {
		if _, err := os.Stat(agentSocket); err == nil {
			return "unix://" + agentSocket
		}
		if haveKey {
			return ""
		}
	}
	return "http://" + net.JoinHostPort(cmp.Or(host, "localhost"), cmp.Or(port, "8126"))
}
