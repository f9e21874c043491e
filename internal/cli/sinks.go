package cli

import (
	"slices"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// overrideSinks applies --sink, --gzip and --max-retries.
func (f *settingFlags) overrideSinks(file *config.File) error {
	urls := slices.DeleteFunc(slices.Clone(f.sinks), func(url string) bool { return url == "" })
	for _, sink := range file.AllSinks() {
		if sink.Name != "-" && slices.Contains(urls, sink.Name) {
			return usagef("--sink takes a URL, not a name: give the url that the sink %q has in the --config file, or leave out --sink to use the file's sinks", sink.Name)
		}
	}
	switch {
	case len(urls) > config.MaxSinks:
		return usagef("--sink may be given at most %d times", config.MaxSinks)
	case len(urls) == 1 && len(file.Sinks) == 0:
		file.Sink.URL = spec.Secret(urls[0])
	case len(urls) > 0:
		sinks, err := chooseSinks(append(file.Sinks, file.Sink), urls)
		if err != nil {
			return err
		}
		file.Sink, file.Sinks = config.Sink{}, sinks
	}
	if f.cmd.Flags().Changed("gzip") {
		for _, sink := range sinksWith(file, "gzip") {
			sink.Gzip = f.gzip
		}
	}
	if f.cmd.Flags().Changed("max-retries") {
		for _, sink := range sinksWith(file, "max_retries") {
			sink.MaxRetries = &f.maxRetries
		}
	}
	return nil
}

// chooseSinks returns a sink for each URL. One that is among the configured sinks keeps its options.
func chooseSinks(configured []config.Sink, urls []string) (sinks []config.Sink, err error) {
	for n, url := range urls {
		i := slices.IndexFunc(configured, func(s config.Sink) bool { return s.URL == spec.Secret(url) })
		switch {
		case slices.Contains(urls[:n], url):
			return nil, usagef("--sink has the same URL twice, which would store each document twice: remove one")
		case i >= 0:
			sinks = append(sinks, configured[i])
		case slices.ContainsFunc(configured, func(s config.Sink) bool { return s.Transform != "" }):
			return nil, usagef("--sink would replace the sinks of the --config file, and bypass a transform there: add the sink to the file instead")
		case slices.ContainsFunc(configured, func(s config.Sink) bool { return len(s.Mask) > 0 }):
			return nil, usagef("--sink would replace the sinks of the --config file, and bypass a mask there: add the sink to the file instead")
		default:
			sinks = append(sinks, config.Sink{URL: spec.Secret(url)})
		}
	}
	return sinks, nil
}

// sinksWith returns the sinks that an option applies to. If there are none it returns the first, so that the check reports the mistake.
func sinksWith(file *config.File, option string) (sinks []*config.Sink) {
	if len(file.Sinks) == 0 {
		return []*config.Sink{&file.Sink}
	}
	for i, target := range destinations.Targets(*file) {
		if target.Accepts(option) {
			sinks = append(sinks, &file.Sinks[i])
		}
	}
	if len(sinks) == 0 {
		return []*config.Sink{&file.Sinks[0]}
	}
	return sinks
}

func writesToStdout(targets []destinations.Target) bool {
	return slices.ContainsFunc(targets, destinations.Target.IsStdout)
}

func hasMask(s config.Sink) bool { return len(s.Mask) > 0 }
