// Package mysql lets the format jdbc use URLs that start with jdbc:mysql or jdbc:mariadb. Import it for that effect:
//
//	import _ "github.com/iskra-data/iskra/mysql"
//
// See docs/databases.md.
package mysql

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/iskra-data/iskra/internal/table/database"
)

func init() { database.Register("mysql", connect) }

// tlsModes has the Go driver's name for each sslMode of MySQL's Java driver, and of MariaDB's.
var tlsModes = map[string]string{"": "preferred", "preferred": "preferred", "disabled": "false", "disable": "false",
	"required": "skip-verify", "trust": "skip-verify", "verify_identity": "true", "verify-full": "true"}

// tuning has the properties that change only how the Java drivers work. Text always travels as UTF-8.
var tuning = strings.Fields(`useUnicode characterEncoding rewriteBatchedStatements allowPublicKeyRetrieval useCursorFetch
	useServerPrepStmts cachePrepStmts defaultFetchSize autoReconnect socketTimeout tcpKeepAlive permitMysqlScheme useCompression`)

func connect(c *database.Connection) (func(bool) *sql.DB, error) {
	config := mysql.NewConfig()
	address, hasHost := strings.CutPrefix(c.Address, "//")
	config.Addr, config.DBName, _ = strings.Cut(address, "/")
	if !hasHost || strings.ContainsAny(config.Addr, ",(") {
		return nil, errors.New("the URL must name one host, as in jdbc:mysql://host:3306/database")
	}
	config.Net, config.User, config.Passwd, config.Logger = "tcp", c.Take("user"), c.Take("password"), new(mysql.NopLogger)
	millis, err := strconv.Atoi(cmp.Or(c.Take("connectTimeout"), "10000"))
	if err != nil {
		return nil, errors.New("connectTimeout is not a number of milliseconds")
	}
	config.Timeout = time.Duration(millis) * time.Millisecond
	older := map[string]string{"false": "disabled", "true": "required"}[strings.ToLower(c.Take("useSSL", "requireSSL"))]
	if strings.EqualFold(c.Take("verifyServerCertificate"), "true") {
		older = "verify_identity"
	}
	mode := cmp.Or(c.Take("sslMode"), older)
	config.TLSConfig = tlsModes[strings.ToLower(mode)]
	if config.TLSConfig == "" {
		return nil, fmt.Errorf("there is no sslMode %s", mode)
	}
	c.Take(tuning...)
	connector, err := mysql.NewConnector(config)
	return func(bool) *sql.DB { return sql.OpenDB(connector) }, err
}
