package iskra

import (
	"context"
	"database/sql"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/database"
	"github.com/iskra-data/iskra/internal/vector"
)

// FromDB returns the rows of a query, which is in the database's own SQL and has its own kind of parameters.
//
// Each action runs the query again and streams its rows, with only the columns and, where that is safe, the rows
// that it needs. So db must stay open. On a cluster, FromDB reads all the rows at once, to send them there.
func (s *Session) FromDB(ctx context.Context, db *sql.DB, query string, args ...any) (DataFrame, error) {
	o := plan.Caller()
	d, err := s.database(ctx, db)
	var t *database.Table
	if err == nil {
		t, err = d.Query(ctx, query, args)
	}
	if err != nil {
		return s.failed(o, err), o.Blame(err)
	}
	if s.onCluster {
		batches, err := t.ReadAll(ctx)
		return s.local(o, t.Schema(), batches, err), o.Blame(err)
	}
	read := table.ReadOf(o, t)
	read.Format = plan.JDBC
	return DataFrame{s, read}, nil
}

func (s *Session) database(ctx context.Context, db *sql.DB) (*database.Database, error) {
	if db == nil {
		return nil, opaque.Misuse("The *sql.DB is nil.")
	}
	name, err := s.Get(ctx, conf.TimeZone.Key)
	if err != nil {
		return nil, err
	}
	zone, err := datetime.LoadZone(name)
	if err != nil {
		return nil, err
	}
	return database.Own(ctx, db, zone)
}

// SaveToDB writes the rows to a table of a database in one transaction, and creates the table if there is none.
// Columns go by name. The mode [Overwrite] replaces the rows, and keeps the table with its indexes and grants.
//
// The name may have a schema before a dot. Its letter case counts wherever that of a quoted name does.
func (w Writer) SaveToDB(ctx context.Context, db *sql.DB, table string) error {
	return w.toDB(ctx, plan.Caller(), db, table, nil)
}

// UpsertToDB is [Writer.SaveToDB] in which a row replaces the values of any old row with its key, and is added if there is none.
// It fails if a key is null, or the same in several rows.
func (w Writer) UpsertToDB(ctx context.Context, db *sql.DB, table, key string, more ...string) error {
	o := plan.Caller()
	if w.mode != ErrorIfExists && w.mode != Append {
		return o.Blame(opaque.Misuse("An upsert takes no save mode."))
	}
	return w.Mode(Append).toDB(ctx, o, db, table, append([]string{key}, more...))
}

func (w Writer) toDB(ctx context.Context, o plan.Origin, db *sql.DB, table string, key []string) error {
	name, err := w.tableName(table)
	if err != nil {
		return o.Blame(err)
	} else if w.write.Format != "" || w.write.Options != nil || w.write.PartitionBy != nil {
		return o.Blame(opaque.Misuse("A write to a *sql.DB takes no format, options or partitions."))
	}
	schema, err := w.df.Schema(ctx)
	if err != nil {
		return err
	}
	d, err := w.df.session.database(ctx, db)
	if err != nil {
		return o.Blame(err)
	}
	target := database.Target{Name: d.Quoted(name), Mode: saveModes[w.mode], Key: key, KeepsTable: true, Schema: schema}
	return o.Blame(d.Write(ctx, target, func(visit func(*vector.Batch) error) error {
		stream, err := w.df.query(w.reporting(ctx), o)
		if err != nil {
			return err
		}
		defer stream.Close()
		for {
			batch, err := stream.Next()
			if batch == nil || err != nil {
				return err
			} else if err := visit(batch); err != nil {
				return err
			}
		}
	}))
}
