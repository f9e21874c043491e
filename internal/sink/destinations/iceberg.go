package destinations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
	icebergsink "source-sqs/internal/sink/iceberg"
)

const (
	icebergKind    = "iceberg"
	catalogOptions = "token oauth2 headers sigv4 "
)

func icebergRow() Row {
	return Row{
		Kind: icebergKind, Syntax: icebergSyntaxes, Completion: "iceberg+file: iceberg+s3:// iceberg+https://",
		maxConcurrency: 8,
		schemes:        []string{"iceberg+file", "iceberg+s3", "iceberg+http", "iceberg+https"},
		options:        strings.Fields(batchOptions + signingOptions + bucketOptions + catalogOptions + "columns infer_columns keep_document dedupe partition_by upkeep"),
		parse:          parseIceberg,
		check: func(t Target, report func(field, text string)) {
			checkIcebergAccess(t, report)
			checkIcebergColumns(t, report)
		},
		allow: allowIceberg,
		Open:  openIceberg,
	}
}

func openIceberg(ctx context.Context, t Target, env Env) (sink.Destination, error) {
	table, err := t.OpenTable(ctx, env)
	if err != nil {
		return nil, err
	}
	return icebergsink.New(table, icebergsink.Options{
		Config: t.Config, Name: cmp.Or(t.Address.Resource, t.Address.Bucket, t.Address.Path),
		Deletes: t.takesDeletes(), Replays: env.Copies, CatalogDoesUpkeep: t.CatalogDoesUpkeep(), Log: env.Log,
	})
}

// IsTable reports whether the sink is an Iceberg table.
func (t Target) IsTable() bool { return t.Kind == icebergKind }

func (t Target) usesCatalog() bool { return t.IsTable() && t.Address.Server != nil }

// CatalogDoesUpkeep reports whether the table is in S3 Tables, which compacts it and expires its snapshots.
func (t Target) CatalogDoesUpkeep() bool {
	if !t.usesCatalog() {
		return false
	}
	service, _ := t.signing()
	return service == s3Tables || service == glue && strings.Contains(t.catalogTable().warehouse, "s3tablescatalog/")
}

// checkIcebergAccess reports the options that do not suit the form of the URL.
func checkIcebergAccess(t Target, report func(field, text string)) {
	for _, option := range config.GivenOptions(t.Config) {
		switch {
		case !t.usesCatalog() && slices.Contains(strings.Fields(catalogOptions), option):
			report(option, "applies only to a table in a REST catalog, which iceberg+https:// names: remove it")
		case t.Address.Kind == object.KindFile && !t.usesCatalog() && slices.Contains(strings.Fields(signingOptions+bucketOptions), option):
			report(option, "does not apply to a table in a folder: remove it")
		case option == "storage_class" && t.Config.Archives():
			report(option, "would make the table unreadable, since its objects would have to be restored first: use GLACIER_IR, or remove it")
		}
	}
	if !t.usesCatalog() {
		return
	}
	if t.Address.Kind == object.KindFile && !isLoopback(t.Address.Server) {
		report("url", "has a folder as its location, which only a catalog on this machine can use: give s3://BUCKET/PREFIX")
	}
	switch service, _ := awsCatalog(t.Address.Server); {
	case t.Config.SigV4 != "" && t.Config.SigV4 != s3Tables && t.Config.SigV4 != glue:
		report("sigv4", "must be s3tables or glue for an Iceberg catalog")
	case service != "" && t.Config.SigV4 != "" && t.Config.SigV4 != service:
		report("sigv4", fmt.Sprintf("must be %s for this host: remove it", service))
	}
	t.Config.SigV4, _ = t.signing()
	checkAuthorization(t, report)
}

// checkTableIsAlone reports other output in a table's location, where upkeep deletes the files that no snapshot uses.
func (t Target) checkTableIsAlone(others []Target, dlq config.DLQ, report func(field, text string)) {
	if !t.IsTable() {
		return
	}
	if i := slices.IndexFunc(others, t.Contains); i >= 0 {
		report("url", fmt.Sprintf("is a table in whose location the sink %s also writes: give each sink a place of its own", others[i].Name))
	}
	if t.Contains(Target{Address: dlq.Address()}) {
		report("url", "is a table whose location would also hold the dead letters: put those beside it")
	}
}

// inTable reports whether an object is one of the table's.
func (t Target) inTable(bucket, key string) bool {
	var folders []string
	add := func(location string) { folders = append(folders, location+"/data", location+"/metadata") }
	if t.Address.Kind == object.KindS3 {
		add("s3://" + t.Address.Bucket + "/" + t.Address.Prefix)
	}
	if table := t.opened.Load(); table != nil {
		if m := table.Latest(); m != nil {
			add(m.Location)
			folders = append(folders, m.Properties["write.data.path"], m.Properties["write.metadata.path"])
		}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix("s3://"+bucket+"/"+key, strings.TrimRight(storage.Canonical(folder), "/")+"/")
	})
}

func allowIceberg(t Target, set *policy.Set) error {
	if t.usesCatalog() {
		table := t.catalogTable()
		service, region := t.signing()
		inCatalog := policy.CatalogTable{Region: region, Warehouse: table.warehouse, Namespace: table.namespace[0], Name: table.name}
		switch service {
		case s3Tables:
			return set.AllowS3Table(t.statement, inCatalog, t.Config.Access)
		case glue:
			if err := set.AllowGlueTable(t.statement, inCatalog, t.Config.Access); err != nil {
				return err
			}
		}
	}
	if t.Address.Kind == object.KindFile {
		return nil
	}
	return set.AllowTableFiles(t.statement, t.Address, t.Config.Access)
}
