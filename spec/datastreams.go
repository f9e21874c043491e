package spec

import "net/url"

// DataStreams sets up the export to Datadog's Data Streams Monitoring. What it
// leaves out comes from the usual DD_* variables.
type DataStreams struct {
	// Enabled, if left out, is true when APIKey or AgentURL is given.
	Enabled *bool `json:"enabled,omitempty"  jsonschema:"title=Enabled" jsonschema_description:"Send a checkpoint for each document to Datadog. On by default once you give an API key or an agent." jsonschema_extras:"order=0"`
	// APIKey is for sending straight to Datadog, with no agent.
	APIKey Secret `json:"apiKey,omitempty"   jsonschema:"title=Datadog API Key" jsonschema_description:"Your key, for sending straight to Datadog. Under Flow there is no agent, so you need one." jsonschema_extras:"order=1"`
	// Site is the Datadog site that APIKey belongs to. The default is datadoghq.com.
	Site string `json:"site,omitempty"     jsonschema:"title=Datadog Site,pattern=^[A-Za-z0-9-]+(\\.[A-Za-z0-9-]+)+$,example=datadoghq.eu" jsonschema_description:"Your Datadog site, if it is not datadoghq.com." jsonschema_extras:"order=2"`
	// Service names the capture on the map. The default is source-sqs.
	Service string `json:"service,omitempty"  jsonschema:"title=Service" jsonschema_description:"The name of this capture on your map, if not source-sqs." jsonschema_extras:"order=3"`
	// Env is the env tag, which should be that of the producers.
	Env string `json:"env,omitempty"      jsonschema:"title=Environment" jsonschema_description:"The env tag that your producers use, such as prod." jsonschema_extras:"order=4"`
	// Version is the version tag.
	Version string `json:"version,omitempty"  jsonschema:"title=Version" jsonschema_description:"The version tag of this capture." jsonschema_extras:"order=5"`
	// AgentURL is an agent's, as http://, https:// or unix://. It is used in place of APIKey.
	AgentURL string `json:"agentUrl,omitempty" jsonschema:"title=Agent URL" jsonschema_description:"Your Datadog agent, as http://HOST:8126 or unix:///PATH. It is used in place of the API key." jsonschema_extras:"order=6"`
}

// Check calls report for each mistake that a JSON Schema cannot find, with the
// field's JSON name and a message to follow that name. Parsing already calls it.
func (d DataStreams) Check(report func(field, text string)) {
	if d.AgentURL == "" {
		return
	}
	if err := checkPort(d.AgentURL); err != nil {
		report("agentUrl", err.Error())
		return
	}
	u, err := url.Parse(d.AgentURL)
	switch {
	case err == nil && u.Scheme == "unix" && u.Host == "" && u.Path != "":
	case err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "":
	default:
		report("agentUrl", "must be http://HOST:PORT, https://HOST:PORT or unix:///PATH")
	}
}
