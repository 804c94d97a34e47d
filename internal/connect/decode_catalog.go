package connect

import (
	"cmp"
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

// CatalogCommand returns the command behind a call of the catalog API. For a call that asks a question, such
// as whether a table exists, the answer follows from the command's result.
func CatalogCommand(m *pb.Catalog) (_ plan.Command, err error) {
	defer catch(&err)
	if lookup := catalogLookup(m); lookup != nil {
		return lookup, nil
	}
	if command := catalogCommand(m); command != nil {
		return command, nil
	}
	panic(lacking(m, Variant(m, "cat_type")))
}

func catalogLookup(m *pb.Catalog) *plan.Lookup {
	switch c := m.GetCatType().(type) {
	case *pb.Catalog_ListDatabases:
		return &plan.Lookup{Kind: plan.ListDatabases, Pattern: pattern(c.ListDatabases.Pattern)}
	case *pb.Catalog_ListTables:
		return &plan.Lookup{Kind: plan.ListTables, Name: databaseName(c.ListTables.DbName), Pattern: pattern(c.ListTables.Pattern)}
	case *pb.Catalog_ListFunctions:
		return &plan.Lookup{Kind: plan.ListFunctions, Name: databaseName(c.ListFunctions.DbName), Pattern: pattern(c.ListFunctions.Pattern)}
	case *pb.Catalog_ListColumns:
		return &plan.Lookup{Kind: plan.ListColumns, Name: nameIn(c.ListColumns.DbName, c.ListColumns.GetTableName())}
	case *pb.Catalog_GetDatabase:
		return &plan.Lookup{Kind: plan.GetDatabase, Name: tableName(c.GetDatabase.GetDbName())}
	case *pb.Catalog_GetTable:
		return &plan.Lookup{Kind: plan.GetTable, Name: nameIn(c.GetTable.DbName, c.GetTable.GetTableName())}
	case *pb.Catalog_GetFunction:
		return &plan.Lookup{Kind: plan.GetFunction, Name: nameIn(c.GetFunction.DbName, c.GetFunction.GetFunctionName())}
	case *pb.Catalog_CurrentDatabase, *pb.Catalog_CurrentCatalog:
		return &plan.Lookup{Kind: plan.ShowCurrentDatabase}
	case *pb.Catalog_DatabaseExists:
		return &plan.Lookup{Kind: plan.GetDatabase, Name: tableName(c.DatabaseExists.GetDbName())}
	case *pb.Catalog_TableExists:
		return &plan.Lookup{Kind: plan.GetTable, Name: nameIn(c.TableExists.DbName, c.TableExists.GetTableName())}
	case *pb.Catalog_FunctionExists:
		return &plan.Lookup{Kind: plan.GetFunction, Name: nameIn(c.FunctionExists.DbName, c.FunctionExists.GetFunctionName())}
	}
	return nil
}

func catalogCommand(m *pb.Catalog) plan.Command {
	switch c := m.GetCatType().(type) {
	case *pb.Catalog_SetCurrentDatabase:
		return &plan.Use{Name: tableName(c.SetCurrentDatabase.GetDbName())}
	case *pb.Catalog_SetCurrentCatalog:
		return &plan.Use{Name: []string{c.SetCurrentCatalog.GetCatalogName()}, Catalog: true}
	case *pb.Catalog_CacheTable:
		return &plan.Cache{Input: namedTable(c.CacheTable.GetTableName())}
	case *pb.Catalog_UncacheTable:
		return &plan.Uncache{Input: namedTable(c.UncacheTable.GetTableName())}
	case *pb.Catalog_ClearCache:
		return &plan.Uncache{}
	case *pb.Catalog_RefreshTable:
		return &plan.Refresh{Name: tableName(c.RefreshTable.GetTableName())}
	case *pb.Catalog_RecoverPartitions:
		return &plan.Refresh{Name: tableName(c.RecoverPartitions.GetTableName()), Partitions: true}
	case *pb.Catalog_RefreshByPath:
		return &plan.Refresh{Path: c.RefreshByPath.GetPath()}
	case *pb.Catalog_ListCatalogs:
		return &plan.Show{Kind: plan.ShowCatalogs, Pattern: pattern(c.ListCatalogs.Pattern)}
	case *pb.Catalog_DropTempView:
		return &plan.DropView{Name: []string{c.DropTempView.GetViewName()}, Temporary: true}
	case *pb.Catalog_DropGlobalTempView:
		return &plan.DropView{Name: []string{"global_temp", c.DropGlobalTempView.GetViewName()}, Temporary: true}
	case *pb.Catalog_IsCached:
		return &plan.Inspect{Input: namedTable(c.IsCached.GetTableName())}
	case *pb.Catalog_CreateTable:
		return createTable(c.CreateTable)
	case *pb.Catalog_CreateExternalTable:
		t := c.CreateExternalTable
		return createTable(&pb.CreateTable{TableName: t.GetTableName(),
			Path: t.Path, Source: t.Source, Schema: t.Schema, Options: t.Options})
	}
	return nil
}

func namedTable(name string) plan.Relation { return &plan.Table{Name: tableName(name)} }

func databaseName(name *string) []string {
	if name == nil {
		return nil
	}
	return tableName(*name)
}

func nameIn(database *string, name string) []string {
	if database == nil {
		return tableName(name)
	}
	return []string{*database, name}
}

// pattern keeps an empty pattern, which matches nothing, apart from none.
func pattern(text *string) string {
	if text == nil {
		return ""
	}
	return cmp.Or(*text, " ")
}

func createTable(m *pb.CreateTable) plan.Command {
	create := &plan.CreateTable{Name: tableName(m.GetTableName()), Format: formatName(m.GetSource()),
		Options: lowerKeys(m.Options), Design: plan.Design{Notes: plan.Notes{Comment: m.GetDescription()}}}
	create.Location = cmp.Or(m.GetPath(), create.Options["path"])
	delete(create.Options, "path")
	if len(m.Schema.GetStruct().GetFields()) > 0 {
		create.Schema = must(DecodeSchema(m.Schema))
	}
	return create
}

// writeTable is saveAsTable or insertInto.
func (d *Request) writeTable(m *pb.WriteOperation, w *plan.Write) plan.Command {
	name := tableName(m.GetTable().GetTableName())
	if m.GetTable().GetSaveMethod() != pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO {
		layout := plan.Layout{Buckets: int(m.BucketBy.GetNumBuckets()),
			BucketBy: m.BucketBy.GetBucketColumnNames(), SortBy: m.SortColumnNames, ClusterBy: m.ClusteringColumns}
		return &plan.CreateTable{Name: name, Input: w.Input, Mode: w.Mode, Format: strings.ToLower(m.GetSource()),
			Options: w.Options, Design: plan.Design{PartitionBy: w.PartitionBy, Layout: layout}, Location: w.Path}
	}
	if len(w.PartitionBy) > 0 {
		panic(rejected("_LEGACY_ERROR_TEMP_1309",
			"insertInto cannot follow partitionBy, since the table already has its partition columns."))
	}
	return &plan.Insert{Name: name, Input: w.Input, Overwrite: w.Mode == plan.Overwrite, Options: w.Options}
}

func (d *Request) writeTo(m *pb.WriteOperationV2) plan.Command {
	name, input, options := tableName(m.TableName), d.relation(m.Input), lowerKeys(m.Options)
	create := &plan.CreateTable{Name: name, Input: input, Format: strings.ToLower(m.GetProvider()), Options: options,
		Design: plan.Design{Layout: plan.Layout{ClusterBy: m.ClusteringColumns},
			Notes: plan.Notes{Properties: maps.Clone(m.TableProperties)}}}
	insert := &plan.Insert{Name: name, Input: input, Options: options, ByName: true, Overwrite: true}
	switch m.GetMode() {
	case pb.WriteOperationV2_MODE_UNSPECIFIED:
		panic(malformed("writeTo has no mode."))
	case pb.WriteOperationV2_MODE_APPEND:
		insert.Overwrite = false
		return insert
	case pb.WriteOperationV2_MODE_OVERWRITE:
		insert.Only = d.expr(m.OverwriteCondition)
		return insert
	case pb.WriteOperationV2_MODE_OVERWRITE_PARTITIONS:
		insert.Dynamic = true
		return insert
	case pb.WriteOperationV2_MODE_REPLACE, pb.WriteOperationV2_MODE_CREATE_OR_REPLACE:
		create.Mode, create.Replace, create.MustExist = plan.Overwrite, true, m.GetMode() == pb.WriteOperationV2_MODE_REPLACE
	case pb.WriteOperationV2_MODE_CREATE:
	}
	create.Location = cmp.Or(m.TableProperties["location"], options["path"])
	delete(options, "path")
	delete(create.Properties, "location")
	for _, key := range d.exprs(m.PartitioningColumns) {
		column, transform := partitionKey(key)
		create.PartitionBy, create.Transforms = append(create.PartitionBy, column), append(create.Transforms, transform)
	}
	if strings.Join(create.Transforms, "") == "" {
		create.Transforms = nil
	}
	return create
}

// partitionKey takes a column, or a call such as days(time) or bucket(16, id).
func partitionKey(key plan.Expr) (column, transform string) {
	call, isCall := key.(*plan.Call)
	if isCall && len(call.Args) > 0 {
		var size int32
		if first, ok := call.Args[0].(*plan.Literal); ok {
			size, _ = first.Value.(int32)
		}
		key, transform = call.Args[len(call.Args)-1], plan.PartitionTransform(call.Name, int(size))
	}
	attr, ok := key.(*plan.Attr)
	if !ok || len(attr.Parts) != 1 || isCall && transform == "" {
		panic(unsupported("partitions by anything but columns, years, months, days, hours and bucket"))
	}
	return attr.Parts[0], transform
}
