package destinations

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/opensearch"
)

const openSearchKind = "opensearch"

func openSearchRow() Row {
	return Row{
		Kind: openSearchKind, Syntax: "opensearch+http(s)://HOST/INDEX", Completion: "opensearch+https://", KeyedByID: true,
		schemes: []string{"opensearch+http", "opensearch+https"},
		options: strings.Fields(batchOptions + httpOptions + signingOptions + "sigv4"),
		parse:   parseOpenSearch,
		check: func(t Target, report func(field, text string)) {
			for _, option := range config.GivenOptions(t.Config) {
				if t.Config.SigV4 == "" && slices.Contains(strings.Fields(signingOptions), option) {
					report(option, "applies only with sigv4: set that, or remove it")
				}
			}
			if t.Config.SigV4 == s3Tables || t.Config.SigV4 == glue {
				report("sigv4", "must be es or aoss for OpenSearch")
			}
			if _, err := template.Parse(t.Address.Resource, template.Index); err != nil {
				report("url", err.Error())
			}
			checkAuthorization(t, report)
		},
		warnings: func(a object.Address) []string { return templateWarnings(a.Resource) },
		place:    placeInResource(template.Index),
		allow: func(t Target, set *policy.Set) error {
			if t.Config.SigV4 == "" {
				return nil
			}
			return set.AllowIndex(t.statement, t.Address, t.Config, t.bindings)
		},
		Open: func(ctx context.Context, t Target, env Env) (_ sink.Destination, err error) {
			var account connect.Account
			if t.Config.SigV4 != "" {
				if account, err = env.Account(ctx, cmp.Or(t.Config.Region, connect.DefaultRegion)); err != nil {
					return nil, err
				}
			}
			return opensearch.New(t.Address.Server, t.Address.Resource, t.Config, account.With(t.Config.Access), t.takesDeletes())
		},
	}
}

func (t Target) checkIndexDeletes(report func(field, text string)) {
	if t.Kind != openSearchKind || !t.takesDeletes() {
		return
	}
	indexes, _ := template.Parse(t.Address.Resource, template.Index) // the row's check reports the error
	if err := opensearch.CheckDeletes(indexes); err != nil {
		report("url", err.Error())
	}
}

func parseOpenSearch(text string) (object.Address, error) {
	_, text, _ = strings.Cut(text, "+")
	server, err := parseServer(escapePlaceholders(text))
	if err != nil {
		return object.Address{}, err
	}
	if strings.Contains(server.Path, "@") { // a slash in the password ended the host early
		return object.Address{}, errMalformed
	}
	dir, index := path.Split(strings.TrimSuffix(server.Path, "/"))
	if index == "" || server.RawQuery != "" || server.Fragment != "" {
		return object.Address{}, errors.New("must end in an index, as in opensearch+https://HOST/INDEX")
	}
	server.Path, server.RawPath = strings.TrimSuffix(dir, "/"), ""
	return object.Address{Name: "opensearch+" + server.Scheme + "://" + server.Host + dir + index, Server: server, Resource: index}, nil
}
