package destinations

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/spec"
	"source-sqs/tests/icebergtest"
)

const secret = "hunter2/+x"

// openTable uses an account whose session token is the secret, and whose endpoint has only queues.
func openTable(t *testing.T, target Target) *snapshot.Table {
	t.Helper()
	queues := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(queues.Close)
	table, err := target.OpenTable(t.Context(), Env{Account: func(context.Context, string) (connect.Account, error) {
		keys := credentials.NewStaticCredentialsProvider("id", "key", secret)
		return connect.Account{Config: aws.Config{Region: "eu-west-1", Credentials: keys}, Endpoint: queues.URL}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func createTable(ctx context.Context, table *snapshot.Table) error {
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "a", Type: iceberg.PrimitiveTypes.String})
	_, err := table.Catalog().Create(ctx, catalog.Definition{Schema: schema, Spec: iceberg.NewPartitionSpec()})
	if err == nil {
		_, err = table.Load(ctx)
	}
	return err
}

func TestEachWayToSignInToACatalog(t *testing.T) {
	keys := aws.Credentials{AccessKeyID: "id", SecretAccessKey: "key", SessionToken: secret}
	for name, c := range map[string]struct {
		sink         config.Sink
		right, wrong icebergtest.Auth
	}{
		"token":  {config.Sink{Token: secret + "\n"}, icebergtest.Auth{Token: secret}, icebergtest.Auth{Token: "other"}},
		"header": {config.Sink{Headers: map[string]spec.Secret{"Authorization": "Bearer " + secret}}, icebergtest.Auth{Token: secret}, icebergtest.Auth{Token: "other"}},
		"oauth2": {
			config.Sink{OAuth2: config.OAuth2{ClientID: "me", ClientSecret: secret}},
			icebergtest.Auth{ClientID: "me", ClientSecret: secret},
			icebergtest.Auth{ClientID: "me", ClientSecret: "other"},
		},
		"sigv4": {
			config.Sink{SigV4: s3Tables},
			icebergtest.Auth{Keys: keys, Service: s3Tables, Region: "eu-west-1"},
			icebergtest.Auth{Keys: keys, Service: glue, Region: "eu-west-1"},
		},
	} {
		try := func(auth icebergtest.Auth) error {
			c.sink.URL = spec.Secret(icebergtest.Start(t, icebergtest.Options{Auth: auth}).SinkURL("a.b.orders"))
			return createTable(t.Context(), openTable(t, mustResolve(t, c.sink)))
		}
		if err := try(c.right); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if err := try(c.wrong); !storage.IsPermanent(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s, refused: got %v, want it permanent and without the secret", name, err)
		}
	}
}

func TestATokenIsKeptUntilItIsRefused(t *testing.T) {
	server := icebergtest.Start(t, icebergtest.Options{Auth: icebergtest.Auth{ClientID: "me", ClientSecret: secret}})
	table := openTable(t, mustResolve(t, config.Sink{URL: spec.Secret(server.SinkURL("a.b")), OAuth2: config.OAuth2{ClientID: "me", ClientSecret: secret}}))
	if err := createTable(t.Context(), table); err != nil || server.RevokeTokens() != 1 {
		t.Fatalf("want one token to do: %v", err)
	}
	if _, err := table.Load(t.Context()); err != nil || server.RevokeTokens() != 2 {
		t.Errorf("want one more: %v", err)
	}
}

func TestATokenServerElsewhere(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer other.Close()
	for status, permanent := range map[int]bool{http.StatusOK: true, http.StatusTemporaryRedirect: true, http.StatusServiceUnavailable: false} {
		var calls atomic.Int32
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1); r.Header.Get("X-Key") != "" {
				t.Error("it was sent the catalog's headers")
			}
			w.Header().Set("Location", other.URL)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = w.Write([]byte(`{"access_token":"hunter2-token"}`)) // which the catalog refuses
		}))
		_, err := openTable(t, mustResolve(t, config.Sink{
			URL:     spec.Secret(icebergtest.Start(t, icebergtest.Options{Auth: icebergtest.Auth{Token: "other"}}).SinkURL("a.b")),
			Headers: map[string]spec.Secret{"X-Key": "k"},
			OAuth2:  config.OAuth2{TokenURL: spec.Secret(issuer.URL), ClientID: "me", ClientSecret: secret},
		})).Load(t.Context())
		issuer.Close()
		if err == nil || storage.IsPermanent(err) != permanent || strings.Contains(err.Error(), "hunter2") || calls.Load() != 2 {
			t.Errorf("%d: got %v after %d calls", status, err, calls.Load())
		}
	}
}

func TestACatalogNamesTheStoreUnlessTheUserDoes(t *testing.T) {
	store := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"1"`)
			w.Header().Set("Content-Type", "application/octet-stream")
			_, _ = w.Write([]byte(name + " " + strings.Split(r.Header.Get("Authorization"), "/")[2]))
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	said := map[string]string{"s3.endpoint": store("theirs"), "s3.region": "sa-east-1"}
	for want, access := range map[string]connect.Access{"theirs sa-east-1": {}, "ours us-west-2": {Endpoint: store("ours"), Region: "us-west-2"}} {
		server := icebergtest.Start(t, icebergtest.Options{Root: "s3://lake", TableConfig: said})
		table := openTable(t, mustResolve(t, config.Sink{URL: spec.Secret(server.SinkURL("a.b")), Access: access}))
		err := createTable(t.Context(), table)
		got, readErr := table.Storage().ReadAll(t.Context(), "s3://lake/a")
		if err = errors.Join(err, readErr); err != nil || string(got) != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}

func TestCredentialsGoOnlyToHostsThatTheUserNamed(t *testing.T) {
	server, _ := url.Parse("https://catalog.example.com")
	for endpoint, allowed := range map[string]bool{
		"https://catalog.example.com:9000": true, "https://s3.eu-west-1.amazonaws.com": true,
		"http://catalog.example.com": false, "https://other.example.com": false, "http://127.0.0.1:9000": false,
		"https://s3.eu-west-1.amazonaws.com.example.com": false, "https://s3.execute-api.amazonaws.com": false, "file:///a": false,
	} {
		if err := checkNamedEndpoint(endpoint, server); (err == nil) != allowed {
			t.Errorf("%s: got %v", endpoint, err)
		}
	}
}

func TestARemoteCatalogCannotNameLocalFiles(t *testing.T) {
	files := openTable(t, mustResolve(t, config.Sink{URL: inCatalog})).Storage() // this makes no call
	if _, err := files.ReadAll(t.Context(), "file://"+t.TempDir()+"/a"); !storage.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
}

func TestATablesObjectsAreRecognised(t *testing.T) {
	chosen := mustResolve(t, config.Sink{URL: spec.Secret(icebergtest.Start(t, icebergtest.Options{Root: "s3://lake"}).SinkURL("a.b"))})
	if err := createTable(t.Context(), openTable(t, chosen)); err != nil {
		t.Fatal(err)
	}
	for _, target := range []Target{chosen, mustResolve(t, config.Sink{URL: "iceberg+s3://lake/table-0/"})} {
		if !target.Writes("lake", "table-0/data/a.parquet") || target.Writes("lake", "table-01/data/a.parquet") || target.Writes("other", "table-0/data/a") {
			t.Errorf("%s is mistaken", target.Address.Name)
		}
	}
}
