package destinations

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
)

const (
	catalogSyntax   = "iceberg+http(s)://HOST/PATH?warehouse=W&table=NAMESPACE.NAME"
	icebergSyntaxes = "iceberg+file:DIR, iceberg+s3://BUCKET/PREFIX, " + catalogSyntax

	// The signing names of AWS's catalogs.
	s3Tables = "s3tables"
	glue     = "glue"
)

var (
	errIcebergScheme = errors.New("must say where the Iceberg table is: write iceberg+file:DIR, iceberg+s3://BUCKET/PREFIX or, for a REST catalog, " + catalogSyntax)

	awsCatalogHost = regexp.MustCompile(`^(s3tables|glue)(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|api\.aws)$`)
)

// parseIceberg gives an address the Kind of the table's storage, if the URL says what that is, and a Server if it has a catalog.
func parseIceberg(text string) (object.Address, error) {
	if strings.Contains(text, "%{") {
		return object.Address{}, errors.New("has a placeholder, but a table has one location: remove it, and divide the rows with partition_by, which is day(_time) by default")
	}
	if err := RefuseMetadataFile(text); err != nil {
		return object.Address{}, err
	}
	_, text, _ = strings.Cut(text, "+")
	if strings.HasPrefix(strings.ToLower(text), "http") {
		return parseCatalog(text)
	}
	address, err := parseLocation(text)
	if err != nil {
		return object.Address{}, errors.New(strings.NewReplacer("file:", "iceberg+file:", "s3://", "iceberg+s3://").Replace(err.Error()))
	}
	address.Name = "iceberg+" + address.Name
	return address, nil
}

// RefuseMetadataFile fails for a path or URL of a table's metadata file, which other readers take in place of its folder.
func RefuseMetadataFile(text string) error {
	scheme, key, found := strings.Cut(strings.TrimPrefix(text, "iceberg+"), ":")
	if !found {
		scheme, key = "file", scheme
	}
	folder, ok := storage.TableOfMetadata(key)
	if !ok || scheme != "file" && scheme != "s3" || !printable(text) {
		return nil
	}
	return fmt.Errorf("names a metadata file: give the table's folder, as in iceberg+%s:%s", scheme, cmp.Or(strings.TrimSuffix(folder, "/"), "."))
}

// parseLocation parses the folder or the prefix of a table.
func parseLocation(text string) (object.Address, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(text), ":")
	switch {
	case strings.ContainsAny(text, "?#"): // readers parse a table's locations as URLs
		return object.Address{}, errors.New("has a ? or a #, which a table's location cannot have: remove it, and give any options in a configuration file")
	case !printable(text):
		return object.Address{}, errors.New("has a control character, or is not UTF-8")
	case scheme == "file":
		return object.ParseFile(text)
	case scheme != "s3":
		return object.Address{}, errors.New("must be s3://BUCKET/PREFIX")
	}
	address, err := object.ParseS3(text)
	if err != nil {
		return object.Address{}, err
	}
	prefix := strings.TrimSuffix(address.Prefix, "/")
	if prefix == "" {
		return object.Address{}, errors.New("must have a prefix that only the table uses, as in s3://BUCKET/orders")
	}
	if slices.ContainsFunc(strings.Split(prefix, "/"), isDots) {
		return object.Address{}, errors.New("has //, . or .. in its prefix, which readers would not find: remove it")
	}
	return object.InBucket(address.Bucket, prefix), nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func isDots(segment string) bool { return segment == "" || segment == "." || segment == ".." }

// A catalogTable is what the query of a catalog's URL says.
type catalogTable struct {
	warehouse string
	prefix    string
	namespace []string
	name      string
	location  object.Address // of a new table; zero leaves it to the catalog
}

func parseCatalog(text string) (object.Address, error) {
	server, err := parseServer(text)
	switch {
	case err != nil:
		return object.Address{}, err
	case server.User != nil || strings.Contains(server.Path, "@"):
		return object.Address{}, errors.New("has a user name or password: remove it, and sign in with the sink's token, oauth2 or headers")
	case server.Fragment != "":
		return object.Address{}, errors.New("has a #: remove it, or write %23 if it is part of a name")
	}
	table, err := parseCatalogQuery(server.RawQuery)
	if err != nil {
		return object.Address{}, err
	}
	service, _ := awsCatalog(server)
	if service == s3Tables && !strings.HasPrefix(table.warehouse, "arn:") {
		return object.Address{}, errors.New("must have the table bucket's ARN as its warehouse, as in ?warehouse=arn:aws:s3tables:REGION:ACCOUNT:bucket/NAME&table=NAMESPACE.NAME")
	}
	if service != "" && len(table.namespace) > 1 {
		return object.Address{}, errors.New("has a namespace of several levels, which AWS's catalogs do not have: write table=NAMESPACE.NAME")
	}
	server.Host = strings.ToLower(server.Host)
	server.Path, server.RawPath = strings.TrimRight(server.Path, "/"), strings.TrimRight(server.RawPath, "/")
	if service != "" {
		server.Path = cmp.Or(server.Path, "/iceberg")
	}

	address := table.location
	address.Server, address.Resource = server, strings.Join(table.namespace, ".")+"."+table.name
	address.Name = "iceberg+" + server.Scheme + "://" + server.Host + server.EscapedPath() + "?"
	if table.warehouse != "" {
		address.Name += "warehouse=" + table.warehouse + "&"
	}
	if table.prefix != "" {
		address.Name += "prefix=" + table.prefix + "&"
	}
	address.Name += "table=" + address.Resource
	return address, nil
}

func parseCatalogQuery(text string) (table catalogTable, err error) {
	query, err := url.ParseQuery(text)
	if err != nil {
		return table, errors.New("has an invalid query: separate its parameters with &, and write %25 for a percent sign")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch values := query[name]; {
		case !slices.Contains([]string{"warehouse", "table", "location", "prefix"}, name): // it is not quoted, since it may be a secret
			return table, errors.New("has an unknown parameter: it takes only warehouse, table, location and prefix, and credentials go in the sink's token or oauth2")
		case len(values) > 1:
			return table, fmt.Errorf("has %s twice: keep one", name)
		case values[0] == "":
			return table, fmt.Errorf("has an empty %s: give it a value", name)
		case !printable(values[0]):
			return table, fmt.Errorf("has a control character in its %s: remove it", name)
		}
	}
	if !query.Has("table") {
		return table, errors.New("must name its table, as in " + catalogSyntax + ": in a shell, put the URL in quotes")
	}
	levels := strings.Split(query.Get("table"), ".")
	if len(levels) < 2 || slices.Contains(levels, "") {
		return table, errors.New("must give the table with its namespace, as in table=NAMESPACE.NAME")
	}
	table = catalogTable{warehouse: query.Get("warehouse"), prefix: query.Get("prefix"), namespace: levels[:len(levels)-1], name: levels[len(levels)-1]}
	if query.Has("location") {
		if table.location, err = parseLocation(query.Get("location")); err != nil {
			return table, fmt.Errorf("has a location that %w", err)
		}
	}
	return table, nil
}

func (t Target) catalogTable() catalogTable {
	table, _ := parseCatalogQuery(t.Address.Server.RawQuery) // Resolve has accepted it
	return table
}

// awsCatalog returns the signing name and the region of a host that is one of AWS's catalogs.
func awsCatalog(server *url.URL) (service, region string) {
	if match := awsCatalogHost.FindStringSubmatch(strings.ToLower(server.Hostname())); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// signing returns the name with which a catalog's requests are signed, if they are, and the region if the sink names one.
func (t Target) signing() (service, region string) {
	service, region = awsCatalog(t.Address.Server)
	return cmp.Or(service, t.Config.SigV4), cmp.Or(region, t.Config.Region)
}
