package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

const tableURLHelp = `

The URL is that of an Iceberg sink. With --config it may be left out, and the options
of the file's Iceberg sink apply. --sink chooses one of several.`

func (a *app) tableCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "table",
		Short: "Show and compact an Iceberg table",
		Long:  `These commands work on the table of an Iceberg sink, also while captures write to it.`,
		Example: `  source-sqs table info iceberg+s3://lake/orders
  source-sqs table compact iceberg+file:lake/orders`,
		Args:                       noArguments,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.tableCompactCommand(), a.tableInfoCommand())
	return cmd
}

// tableFlags say which table a command is about.
type tableFlags struct {
	settings *settingFlags
	sink     onceFlag
}

func (a *app) addTableFlags(cmd *cobra.Command) *tableFlags {
	f, flags := &tableFlags{settings: a.addSettingFlags(cmd)}, cmd.Flags()
	flags.Lookup("region").Usage = "the table's `REGION` (default: the sink's, AWS_REGION, or the one that S3 names)"
	flags.Lookup("endpoint").Usage = "the `URL` of an S3-compatible store or an AWS emulator (default: the sink's,\nAWS_ENDPOINT_URL, or AWS)"
	flags.Var(&f.sink, "sink", "the `NAME` of one of the --config file's Iceberg sinks")
	_ = cmd.RegisterFlagCompletionFunc("sink", cobra.NoFileCompletions) // it fails only for an unknown flag
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return usagef("unexpected argument %q", args[1])
		case len(args) == 1 && f.sink != "":
			return usagef("give the table's URL or --sink, and not both")
		case f.sink != "" && f.settings.config == "":
			return usagef("--sink names a sink of the --config file: give that too, or give the table's URL without --sink")
		}
		return refuseEmpty(cmd, "sink")
	}
	return f
}

// load calls no server.
func (f *tableFlags) load(args []string) (s *settings, t destinations.Target, err error) {
	if s, err = f.settings.load(); err != nil {
		return nil, t, err
	}
	if configured := destinations.Targets(s.File); len(args) == 0 {
		t, err = chooseTable(configured, string(f.sink))
	} else {
		t, err = resolveTable(configured, args[0])
	}
	t.Config.Region, t.Config.Endpoint = cmp.Or(f.settings.region, t.Config.Region), cmp.Or(f.settings.endpoint, t.Config.Endpoint)
	return s, t, err
}

// chooseTable returns the table of that name, or without a name the only one.
func chooseTable(configured []destinations.Target, name string) (t destinations.Target, err error) {
	tables := slices.DeleteFunc(configured, func(t destinations.Target) bool { return !t.IsTable() })
	var names []string
	for _, t := range tables {
		if t.Name == name || name == "" && len(tables) == 1 {
			return t, nil
		}
		names = append(names, t.Name)
	}
	switch {
	case len(tables) == 0:
		return t, usagef("say where the table is: give its URL, such as iceberg+s3://BUCKET/PREFIX, or a --config file that has an Iceberg sink")
	case name == "":
		return t, usagef("the --config file has several Iceberg sinks: choose one with --sink, from %s", strings.Join(names, ", "))
	}
	return t, usagef("--sink must name one of the --config file's Iceberg sinks: %s", strings.Join(names, ", "))
}

// resolveTable gives a table the options of the sink that writes to it, or else what a sink has for its bucket or its catalog.
func resolveTable(configured []destinations.Target, url string) (destinations.Target, error) {
	if err := destinations.RefuseMetadataFile(url); err != nil {
		return destinations.Target{}, usagef("the table's URL %w", err)
	}
	t, err := destinations.Resolve(config.Sink{URL: spec.Secret(url)})
	switch {
	case err == nil && (t.Kind == object.KindFile || t.Kind == object.KindS3):
		return t, usagef("%s names plain files: for an Iceberg table there, write iceberg+%[1]s", t.Address.Name)
	case !strings.Contains(strings.ToLower(url), "iceberg") || !strings.Contains(url, ":") || err == nil && !t.IsTable():
		return t, usagef("the table's URL must be iceberg+file:DIR, iceberg+s3://BUCKET/PREFIX or iceberg+https://HOST/PATH?warehouse=W&table=NAMESPACE.NAME")
	case err != nil:
		return t, usagef("the table's URL %w", err)
	}
	if i := slices.IndexFunc(configured, t.SameTable); i >= 0 {
		return configured[i], nil
	}
	for _, other := range configured {
		if c := other.Config; t.SameCatalog(other) {
			t.Config.Access, t.Config.Token, t.Config.OAuth2, t.Config.Headers, t.Config.SigV4 = c.Access, c.Token, c.OAuth2, c.Headers, c.SigV4
			break
		} else if t.Address.Bucket != "" && t.Address.Bucket == other.Address.Bucket {
			t.Config.Access = c.Access
		}
	}
	return t, nil
}
