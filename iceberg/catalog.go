package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file reads the settings of a catalog.

// tableCatalog lasts for one action.
type tableCatalog interface {
	lake.Catalog
	homeOf(name []string) (home, error)
}

func (p *provider) Catalog(ctx context.Context, env table.Env, name string) (lake.Catalog, error) {
	return p.catalog(ctx, env, name, env.Conf.Values)
}

func (p *provider) catalog(ctx context.Context, env table.Env, name string, settings map[string]string) (tableCatalog, error) {
	prefix := conf.CatalogPrefix + name + "."
	own := withPrefix(settings, prefix)
	if own["default-namespace"] != "" {
		return nil, sparkerr.Unsupported("the setting %sdefault-namespace; run USE", prefix)
	}
	settings, err := storeSettings(lake.WithOptions(settings, withPrefix(own, "hadoop.")), own)
	if err != nil {
		return nil, err
	}
	classes := map[string]string{"org.apache.iceberg.rest.RESTCatalog": "rest", "org.apache.iceberg.hadoop.HadoopCatalog": "hadoop"}
	switch sort := cmp.Or(classes[own["catalog-impl"]], own["catalog-impl"], strings.ToLower(own["type"]), "hive"); {
	case sort == "rest" && own["uri"] != "":
		client, err := p.connect(ctx, name, own)
		return &restCatalog{restClient: client, ctx: ctx, settings: settings}, err
	case sort == "hadoop" && own["warehouse"] != "":
		root, err := folderAt(env, own["warehouse"], settings)
		return &hadoopCatalog{ctx: ctx, name: name, root: root}, err
	case sort == "rest", sort == "hadoop":
		return nil, sparkerr.New(plan.IllegalArgument, "The catalog %s needs the setting %s%s.", name, prefix,
			map[string]string{"rest": "uri", "hadoop": "warehouse"}[sort])
	default:
		return nil, sparkerr.Unsupported("an Iceberg catalog of the type %s; set %stype to rest or hadoop", sort, prefix)
	}
}

// withPrefix returns the settings whose keys start with a prefix, without it.
func withPrefix(settings map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range settings {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}

// s3Names has Hadoop's name for each of Iceberg's properties for S3.
var s3Names = map[string]string{
	"s3.endpoint": "endpoint", "s3.path-style-access": "path.style.access",
	"s3.region": "endpoint.region", "client.region": "endpoint.region",
	"s3.access-key-id": "access.key", "s3.secret-access-key": "secret.key", "s3.session-token": "session.token",
}

// s3Refused starts the properties that would change who writes a file or how it is protected.
var s3Refused = strings.Fields(`s3.sse. s3.acl s3.write.tags. s3.write.storage-class s3.access-points. s3.access-grants.enabled
	s3.remote-signing-enabled client.assume-role. client.factory client.credentials-provider`)

// storeSettings returns a copy of a session's settings, overridden by Iceberg's properties for a store.
func storeSettings(session, properties map[string]string) (map[string]string, error) {
	settings := lake.WithOptions(session, nil)
	if properties["s3.access-key-id"] != "" {
		// Nothing of another identity may stay.
		maps.DeleteFunc(settings, func(key, _ string) bool {
			return strings.Contains(key, "fs.s3a.") && slices.ContainsFunc([]string{".key", ".session.token", ".credentials.provider"},
				func(end string) bool { return strings.HasSuffix(key, end) && !strings.Contains(key, "encryption") })
		})
	}
	for key, value := range properties {
		off := value == "" || strings.EqualFold(value, "none") || strings.EqualFold(value, "false")
		if name, ok := s3Names[key]; ok {
			settings["fs.s3a."+name] = value
		} else if !off && slices.ContainsFunc(s3Refused, func(start string) bool { return strings.HasPrefix(key, start) }) {
			return nil, sparkerr.Unsupported("the property %s of an Iceberg catalog", key)
		}
	}
	return settings, nil
}

// tableProperties returns a new table's, with those that its catalog's settings give.
func tableProperties(settings map[string]string, catalog string, given map[string]string) map[string]string {
	prefix := conf.CatalogPrefix + catalog
	given = lake.WithOptions(withPrefix(settings, prefix+".table-default."), given)
	return lake.WithOptions(given, withPrefix(settings, prefix+".table-override."))
}

func noTable(name string) error {
	return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.", name)
}

func noNamespace(name []string) error {
	return sparkerr.New("SCHEMA_NOT_FOUND", "The schema %s cannot be found.", plan.QuoteName(name...))
}

func namespaceExists(name []string) error {
	return sparkerr.New("SCHEMA_ALREADY_EXISTS", "Cannot create the schema %s, because it already exists.", plan.QuoteName(name...))
}

func namespaceNotEmpty(name []string) error {
	return sparkerr.New("SCHEMA_NOT_EMPTY", "Cannot drop the schema %s, because it is not empty.", plan.QuoteName(name...))
}
