package destinations

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/rest"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
	"source-sqs/spec"
)

// catalogConnections is enough for the commits and for upkeep.
const catalogConnections = 2

// OpenTable returns the table of a sink for which [Target.IsTable] is true. It reads and creates nothing.
func (t Target) OpenTable(ctx context.Context, env Env) (*snapshot.Table, error) {
	open := t.openVersioned
	if t.usesCatalog() {
		open = t.openInCatalog
	}
	table, err := open(ctx, env)
	if err == nil {
		t.opened.Store(table)
	}
	return table, err
}

func (t Target) openVersioned(ctx context.Context, env Env) (*snapshot.Table, error) {
	location, err := storage.LocationOf(t.Address)
	if err != nil {
		return nil, err
	}
	options := storage.Options{Local: t.Address.Kind == object.KindFile}
	if !options.Local {
		account, err := env.Account(ctx, cmp.Or(t.Config.Region, connect.DefaultRegion))
		if err != nil {
			return nil, err
		}
		options.Bucket = func(_ context.Context, name string) (*object.Bucket, error) {
			return t.tableBucket(account, name, rest.S3{})
		}
	}
	files := storage.New(options)
	return snapshot.Open(catalog.NewVersioned(files, location), files), nil
}

func (t Target) openInCatalog(ctx context.Context, env Env) (_ *snapshot.Table, err error) {
	table := t.catalogTable()
	service, region := t.signing()
	server := &url.URL{Scheme: t.Address.Server.Scheme, Host: t.Address.Server.Host, Path: t.Address.Server.Path, RawPath: t.Address.Server.RawPath}
	options := rest.Options{
		URL: server, Warehouse: table.warehouse, Prefix: table.prefix, Namespace: table.namespace, Table: table.name,
		NeedsLocation: service == glue && !t.CatalogDoesUpkeep(),
	}
	if table.location.Kind != "" {
		if options.Location, err = storage.LocationOf(table.location); err != nil {
			return nil, err
		}
	}
	if options.Client, err = t.catalogClient(ctx, env, server); err != nil {
		return nil, err
	}
	tables := rest.New(options)
	files := storage.New(storage.Options{
		Local: isLoopback(server), // or a server could have us read and delete this machine's files
		Bucket: func(ctx context.Context, name string) (*object.Bucket, error) {
			account, err := env.Account(ctx, cmp.Or(region, connect.DefaultRegion))
			if err != nil {
				return nil, err
			}
			said := tables.S3()
			said.Region = cmp.Or(said.Region, region)
			return t.tableBucket(account, name, said)
		},
	})
	return snapshot.Open(tables, files), nil
}

// catalogClient returns a client that signs in as the sink's options say.
func (t Target) catalogClient(ctx context.Context, env Env, server *url.URL) (*http.Client, error) {
	c := t.Config
	if c.OAuth2.Given() && c.OAuth2.TokenURL == "" {
		c.OAuth2.TokenURL = spec.Secret(server.String() + "/v1/oauth/tokens")
		if c.OAuth2.Scopes == nil {
			c.OAuth2.Scopes = []string{"catalog"}
		}
	}
	var signer *httpsink.Signer
	if service, region := t.signing(); service != "" {
		account, err := env.Account(ctx, cmp.Or(region, connect.DefaultRegion))
		if err != nil {
			return nil, err
		}
		c.Region = region
		if signer, err = httpsink.NewSigner(service, account.With(c.Access)); err != nil {
			return nil, err
		}
	}
	client := httpsink.NewClient(server, c, catalogConnections)
	return client.Standard(func(ctx context.Context, request httpsink.Request) (*httpsink.Response, error) {
		response, err := signer.Do(ctx, client, request)
		if sink.IsPermanent(err) {
			err = storage.Permanent(err)
		}
		return response, err
	}, rest.MaxAnswerBytes+1), nil
}
