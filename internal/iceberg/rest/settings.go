package rest

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"regexp"
	"strings"
)

const (
	commitEndpoint   = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}"
	defaultSeparator = "%1F"
)

// unsafeInPath matches a percent escape, or a character that needs one.
var unsafeInPath = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w.~!$&'()*+,;=:@/-]`)

// settings is the answer of /v1/config. Its uri is ignored, so that credentials go only to the host that the user named.
type settings struct {
	Defaults  map[string]string `json:"defaults"`
	Overrides map[string]string `json:"overrides"`
	Endpoints []string          `json:"endpoints"`

	prefix string // escaped
}

func (c *Catalog) configure(ctx context.Context) (*settings, error) {
	if s := c.settings.Load(); s != nil {
		return s, nil
	}
	r := request{doing: "reading the catalog's configuration", path: "/v1/config"}
	if c.options.Warehouse != "" {
		r.path += "?warehouse=" + escape(c.options.Warehouse)
	}
	s := new(settings)
	if err := c.call(ctx, r, s); err != nil {
		return nil, err
	}
	s.prefix = strings.Trim(escapeUnsafe(cmp.Or(s.Overrides["prefix"], c.options.Prefix, s.Defaults["prefix"])), "/")
	c.settings.Store(s)
	return s, nil
}

// escapeUnsafe escapes a setting that is part of a path, as only some servers have done already.
func escapeUnsafe(setting string) string {
	return unsafeInPath.ReplaceAllStringFunc(setting, func(text string) string {
		if len(text) == 3 && text[0] == '%' {
			return text
		}
		return escape(text)
	})
}

func (s *settings) namespacesPath() string {
	if s.prefix != "" {
		return "/v1/" + s.prefix + "/namespaces"
	}
	return "/v1/namespaces"
}

func (s *settings) namespacePath(levels []string) string {
	escaped := make([]string, len(levels))
	for i, level := range levels {
		escaped[i] = escape(level)
	}
	separator := cmp.Or(s.Overrides["namespace-separator"], s.Defaults["namespace-separator"], defaultSeparator)
	return s.namespacesPath() + "/" + strings.Join(escaped, escapeUnsafe(separator))
}

func (s *settings) tablePath(namespace []string, table string) string {
	return s.namespacePath(namespace) + "/tables/" + escape(table)
}

// escape leaves no plus sign, which some servers read as a space even in a path.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// S3 is what a catalog says of the server that has the table's files. Nothing in it has been checked.
type S3 struct {
	Endpoint, Region string
	PathStyle        bool
}

// S3 returns what the answers so far have said.
func (c *Catalog) S3() S3 {
	all := map[string]string{}
	if s := c.settings.Load(); s != nil {
		maps.Copy(all, s.Defaults)
		maps.Copy(all, s.Overrides)
	}
	if table := c.tableConfig.Load(); table != nil {
		maps.Copy(all, *table)
	}
	return S3{
		Endpoint:  all["s3.endpoint"],
		Region:    cmp.Or(all["s3.region"], all["client.region"]),
		PathStyle: strings.EqualFold(all["s3.path-style-access"], "true"),
	}
}
