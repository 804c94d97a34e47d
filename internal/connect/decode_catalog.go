package connect

import (
	"cmp"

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
		Options: lowerKeys(m.Options), Notes: plan.Notes{Comment: m.GetDescription()}}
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
		return &plan.CreateTable{Name: name, Input: w.Input, Mode: w.Mode, Format: w.Format,
			Options: w.Options, PartitionBy: w.PartitionBy, Layout: layout, Location: w.Path}
	}
	if len(w.PartitionBy) > 0 {
		panic(rejected("_LEGACY_ERROR_TEMP_1309",
			"insertInto cannot follow partitionBy, since the table already has its partition columns."))
	}
	// Spark passes over the writer's options here. With this one, that deletes the partitions that the user meant to keep.
	if _, ok := w.Options["partitionoverwritemode"]; ok {
		panic(unsupported(
			"the option partitionOverwriteMode on insertInto, where Spark ignores it; set spark.sql.sources.partitionOverwriteMode"))
	}
	return &plan.Insert{Name: name, Input: w.Input, Overwrite: w.Mode == plan.Overwrite, Options: w.Options}
}

// writeTo takes the one mode that Spark's default catalog has.
func (d *Request) writeTo(m *pb.WriteOperationV2) plan.Command {
	if m.GetMode() != pb.WriteOperationV2_MODE_CREATE {
		panic(unsupported("writeTo with anything but create()"))
	}
	create := &plan.CreateTable{Name: tableName(m.TableName), Input: d.relation(m.Input), Format: formatName(m.GetProvider()),
		Options: lowerKeys(m.Options), Layout: plan.Layout{ClusterBy: m.ClusteringColumns},
		Notes: plan.Notes{Properties: m.TableProperties}}
	create.Location = cmp.Or(m.TableProperties["location"], create.Options["path"])
	delete(create.Options, "path")
	for _, key := range d.exprs(m.PartitioningColumns) {
		attr, ok := key.(*plan.Attr)
		if !ok || len(attr.Parts) != 1 {
			panic(unsupported("partition transforms"))
		}
		create.PartitionBy = append(create.PartitionBy, attr.Parts[0])
	}
	return create
}
