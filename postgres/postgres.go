// Package postgres lets the format jdbc use URLs that start with jdbc:postgresql. Import it for that effect:
//
//	import _ "github.com/iskra-data/iskra/postgres"
//
// It also has a *sql.DB of the driver pgx read and written at several times the speed. See docs/databases.md.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/iskra-data/iskra/internal/table/database"
)

func init() {
	database.Register("postgres", connect)
	database.NativeOf = func(conn any) database.Native {
		if own, ok := conn.(*stdlib.Conn); ok {
			return native{own.Conn()}
		}
		return nil
	}
}

// parameters has libpq's name for each of the Java driver's properties that applies.
var parameters = map[string]string{"user": "user", "password": "password", "sslmode": "sslmode", "sslrootcert": "sslrootcert",
	"sslcert": "sslcert", "sslkey": "sslkey", "sslpassword": "sslpassword", "options": "options", "currentSchema": "search_path",
	"ApplicationName": "application_name", "connectTimeout": "connect_timeout"}

// tuning has those that change only how the Java driver works.
var tuning = strings.Fields(`stringtype reWriteBatchedInserts defaultRowFetchSize prepareThreshold preparedStatementCacheQueries
	tcpKeepAlive socketTimeout loginTimeout binaryTransfer loggerLevel assumeMinServerVersion`)

func connect(c *database.Connection) (func(bool) *sql.DB, error) {
	query := url.Values{"application_name": {"iskra"}, "connect_timeout": {"10"}, "DateStyle": {"ISO"}, "client_encoding": {"UTF8"}}
	if ssl := c.Take("ssl"); strings.EqualFold(ssl, "true") {
		query.Set("sslmode", "verify-full")
	}
	switch factory := c.Take("sslfactory"); factory {
	case "org.postgresql.ssl.NonValidatingFactory":
		query.Set("sslmode", "require")
	case "", "org.postgresql.ssl.LibPQFactory", "org.postgresql.ssl.DefaultJavaSSLFactory":
	default:
		return nil, fmt.Errorf("there is no sslfactory %s", factory)
	}
	// To PostgreSQL, a zone such as +08:00 lies to the west.
	if zone := c.Conf.Zone.String(); zone == "UTC" || strings.Contains(zone, "/") {
		query.Set("TimeZone", zone)
	}
	for property, parameter := range parameters {
		if value := c.Take(property); value != "" {
			query.Set(parameter, value)
		}
	}
	c.Take(tuning...)
	address, hasHost := strings.CutPrefix(c.Address, "//")
	if !hasHost {
		address = "localhost/" + strings.TrimPrefix(address, "/")
	}
	config, err := pgx.ParseConfig("postgres://" + address + "?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	if err != nil {
		// Its own message quotes the URL.
		return nil, cmp.Or(errors.Unwrap(err), errors.New("the URL or one of its properties is not valid"))
	}
	return func(bool) *sql.DB { return stdlib.OpenDB(*config) }, nil
}

type native struct{ *pgx.Conn }

func (n native) Describe(ctx context.Context, query string, _ []any) ([]database.Described, error) {
	statement, err := n.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	described, ids := make([]database.Described, len(statement.Fields)), make([]uint32, len(statement.Fields))
	for i, f := range statement.Fields {
		ids[i] = f.DataTypeOID
	}
	// The name of an array's type may be cut or changed, and that of another type may start with _.
	rows, _ := n.Conn.Query(ctx, `SELECT CASE WHEN e.typname IS NULL THEN ltrim(t.typname, '_') ELSE '_' || ltrim(e.typname, '_') END
		FROM unnest($1::oid[]) WITH ORDINALITY AS given(id, n) JOIN pg_catalog.pg_type t ON t.oid = id
		LEFT JOIN pg_catalog.pg_type e ON e.typarray = id ORDER BY n`, pgx.QueryExecModeDescribeExec, ids)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i, name := range names {
		modifier := int(statement.Fields[i].TypeModifier)
		d := database.Described{Name: statement.Fields[i].Name, Type: name, ID: ids[i], Size: max(0, modifier)}
		if strings.TrimPrefix(name, "_") == "numeric" && modifier >= 4 {
			// The scale is a signed number of 11 bits.
			d.Size, d.Scale = (modifier-4)>>16, ((modifier-4)&2047^1024)-1024
		}
		described[i] = d
	}
	return described, err
}

func (n native) Query(ctx context.Context, query string, args []any, ids []uint32, binary []bool, visit func([][]byte) error) error {
	formats := make(pgx.QueryResultFormats, max(1, len(binary)))
	for i, is := range binary {
		if is {
			formats[i] = pgx.BinaryFormatCode
		}
	}
	// To close the rows early is to read them all, unless the context has ended.
	ctx, cancel := context.WithCancel(ctx)
	rows, _ := n.Conn.Query(ctx, query, append([]any{pgx.QueryExecModeDescribeExec, formats}, args...)...)
	defer func() { cancel(); rows.Close() }()
	for first := true; rows.Next(); first = false {
		for i := 0; first && i < len(ids); i++ {
			if ids[i] != 0 && ids[i] != rows.FieldDescriptions()[i].DataTypeOID {
				return database.ErrColumnsChanged
			}
		}
		if err := visit(rows.RawValues()); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (n native) Copy(ctx context.Context, statement string, rows io.Reader) error {
	_, err := n.PgConn().CopyFrom(ctx, rows, statement)
	return err
}
