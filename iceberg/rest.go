package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// restClient outlasts an action, so that a token is fetched once.
type restClient struct {
	client *rest.Catalog
	name   string
}

func (p *provider) connect(ctx context.Context, name string, own map[string]string) (*restClient, error) {
	key := name + asJSON(own)
	if c, ok := p.clients.Get(key); ok {
		return c, nil
	}
	options := []rest.Option{rest.WithCustomTransport(listener{}),
		rest.WithAdditionalProps(own), rest.WithHeaders(withPrefix(own, "header.")),
		rest.WithWarehouseLocation(own["warehouse"]), rest.WithOAuthToken(own["token"]), rest.WithCredential(own["credential"]),
		rest.WithScope(own["scope"]), rest.WithAudience(own["audience"]), rest.WithResource(own["resource"])}
	if server := own["oauth2-server-uri"]; server != "" {
		address, err := url.Parse(server)
		if err != nil {
			return nil, sparkerr.New(plan.IllegalArgument, "The oauth2-server-uri of the catalog %s is not a URL.", name)
		}
		options = append(options, rest.WithAuthURI(address))
	}
	switch auth := strings.ToLower(own["rest.auth.type"]); {
	case auth == "sigv4" || strings.EqualFold(own["rest.sigv4-enabled"], "true"):
		options = append(options, rest.WithSigV4RegionSvc(own["rest.signing-region"], own["rest.signing-name"]))
	case auth != "" && auth != "none" && auth != "oauth2":
		return nil, sparkerr.Unsupported("the rest.auth.type %s of the catalog %s", auth, name)
	}
	c := &restClient{name: name}
	var err error
	if c.client, err = rest.NewCatalog(ctx, name, own["uri"], options...); err != nil {
		return nil, c.failed(nil, err)
	}
	p.clients.Add(key, c)
	return c, nil
}

// failed gives Spark's error for a request about a table or a namespace.
func (c *restClient) failed(name []string, err error) error {
	full := append([]string{c.name}, name...)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, catalog.ErrNoSuchTable):
		return noTable(plan.QuoteName(full...))
	case errors.Is(err, catalog.ErrNoSuchNamespace):
		return noNamespace(full)
	case errors.Is(err, catalog.ErrNamespaceAlreadyExists):
		return namespaceExists(full)
	case errors.Is(err, catalog.ErrNamespaceNotEmpty):
		return namespaceNotEmpty(full)
	case errors.Is(err, catalog.ErrTableAlreadyExists):
		return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The table %s already exists.", plan.QuoteName(full...))
	}
	return sparkerr.New(sparkerr.IcebergCatalog, "A request to the Iceberg catalog %s failed: %s.", c.name, secret.Hide(err.Error()))
}

// answer is a catalog's description of a table. The library keeps two parts of it to itself: how to reach the
// table's files, and the metadata of a table that is only staged.
type answer struct {
	Metadata    json.RawMessage   `json:"metadata"`
	Config      map[string]string `json:"config"`
	Credentials []struct {
		Prefix string            `json:"prefix"`
		Config map[string]string `json:"config"`
	} `json:"storage-credentials"`
}

type answerKey struct{}

var errAnswered = errors.New("the catalog has already described the table")

// listener fills in the answer that a request's context has. It sends no more requests for that context,
// which is what keeps the library from committing a table as soon as it is staged.
type listener struct{}

func (listener) RoundTrip(request *http.Request) (*http.Response, error) {
	a, wanted := request.Context().Value(answerKey{}).(*answer)
	if wanted && a.Metadata != nil {
		return nil, errAnswered
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || !wanted || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err = cmp.Or(err, response.Body.Close(), json.Unmarshal(body, a)); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

type restCatalog struct {
	*restClient
	ctx      context.Context
	settings map[string]string
}

func (c *restCatalog) homeOf(name []string) (home, error) { return &restTable{c, name}, nil }

func (c *restCatalog) Namespaces(parent []string) (names []string, _ error) {
	listed, err := c.client.ListNamespaces(c.ctx, parent)
	for _, name := range listed {
		names = append(names, name[len(name)-1])
	}
	return names, c.failed(parent, err)
}

func (c *restCatalog) Tables(namespace []string) (names []string, _ error) {
	for name, err := range c.client.ListTables(c.ctx, namespace) {
		if err != nil {
			return nil, c.failed(namespace, err)
		}
		names = append(names, name[len(name)-1])
	}
	return names, nil
}

func (c *restCatalog) CreateNamespace(name []string, properties map[string]string) error {
	return c.failed(name, c.client.CreateNamespace(c.ctx, name, properties))
}

func (c *restCatalog) DropNamespace(name []string) error {
	return c.failed(name, c.client.DropNamespace(c.ctx, name))
}

func (c *restCatalog) DropTable(name []string, purge bool) error {
	if purge {
		return c.failed(name, c.client.PurgeTable(c.ctx, name))
	}
	return c.failed(name, c.client.DropTable(c.ctx, name))
}

func (c *restCatalog) RenameTable(from, to []string) error {
	_, err := c.client.RenameTable(c.ctx, from, to)
	if errors.Is(err, catalog.ErrTableAlreadyExists) {
		from = to
	}
	return c.failed(from, err)
}

type restTable struct {
	*restCatalog
	table []string
}

func (t *restTable) missing() error { return t.failed(t.table, catalog.ErrNoSuchTable) }

func (t *restTable) load(ctx context.Context) (*version, error) {
	a := new(answer)
	loaded, err := t.client.LoadTable(context.WithValue(ctx, answerKey{}, a), t.table)
	if errors.Is(err, catalog.ErrNoSuchTable) || errors.Is(err, catalog.ErrNoSuchNamespace) {
		return nil, nil
	} else if err != nil {
		return nil, t.failed(t.table, err)
	}
	return t.versionOf(a, cmp.Or(loaded.MetadataLocation(), "unnamed"))
}

func (t *restTable) versionOf(a *answer, file string) (*version, error) {
	v, err := parseVersion(a.Metadata, file, nil)
	if err != nil {
		return nil, t.failed(t.table, err)
	}
	longest, properties := -1, a.Config
	for _, c := range a.Credentials {
		if strings.HasPrefix(v.Location()+"/", c.Prefix) && len(c.Prefix) > longest {
			longest, properties = len(c.Prefix), lake.WithOptions(a.Config, c.Config)
		}
	}
	v.settings, err = storeSettings(t.settings, properties)
	return v, err
}

func (t *restTable) stage(ctx context.Context, d *design) (*version, error) {
	a := new(answer)
	_, err := t.client.CreateTable(context.WithValue(ctx, answerKey{}, a), t.table, d.schema, catalog.WithPartitionSpec(&d.spec),
		catalog.WithLocation(d.location), catalog.WithProperties(d.properties), catalog.WithStagedUpdates(ice.NewSetPropertiesUpdate(nil)))
	if errors.Is(err, catalog.ErrNoSuchNamespace) {
		return nil, t.failed(t.table[:len(t.table)-1], err)
	} else if !errors.Is(err, errAnswered) {
		return nil, t.failed(t.table, cmp.Or(err, errors.New("the table was not staged")))
	}
	return t.versionOf(a, "")
}

func (t *restTable) commit(ctx context.Context, on *version, updates []ice.Update) error {
	var head *int64
	if s := on.CurrentSnapshot(); s != nil {
		head = &s.SnapshotID
	}
	requirements := []ice.Requirement{ice.AssertTableUUID(on.TableUUID()), ice.AssertRefSnapshotID(ice.MainBranch, head),
		ice.AssertCurrentSchemaID(on.CurrentSchema().ID), ice.AssertLastAssignedFieldID(on.LastColumnID()),
		ice.AssertDefaultSpecID(on.DefaultPartitionSpec())}
	if on.file == "" {
		requirements, updates = []ice.Requirement{ice.AssertCreate()}, append(creation(on), updates...)
	}
	_, _, err := t.client.CommitTable(ctx, t.table, requirements, updates)
	switch {
	case err == nil || errors.Is(err, ice.ErrCommitFailed):
		return err
	case errors.Is(err, rest.ErrBadRequest), errors.Is(err, rest.ErrUnauthorized), errors.Is(err, rest.ErrForbidden),
		errors.Is(err, catalog.ErrNoSuchTable):
		return t.failed(t.table, err)
	}
	return fmt.Errorf("%w: %s", lake.ErrUncertain, secret.Hide(err.Error()))
}

// creation returns the updates that make a staged table.
func creation(m ice.Metadata) []ice.Update {
	return []ice.Update{ice.NewAssignUUIDUpdate(m.TableUUID()), ice.NewUpgradeFormatVersionUpdate(m.Version()),
		ice.NewAddSchemaUpdate(m.CurrentSchema()), ice.NewSetCurrentSchemaUpdate(lastAdded),
		ice.NewAddPartitionSpecUpdate(new(m.PartitionSpec()), true), ice.NewSetDefaultSpecUpdate(lastAdded),
		ice.NewAddSortOrderUpdate(new(m.SortOrder())), ice.NewSetDefaultSortOrderUpdate(lastAdded),
		ice.NewSetLocationUpdate(m.Location()), ice.NewSetPropertiesUpdate(lake.WithOptions(m.Properties(), nil))}
}
