// Package sqlite lets the format jdbc use URLs such as jdbc:sqlite:shop.db. Import it for that effect:
//
//	import _ "github.com/iskra-data/iskra/sqlite"
//
// See docs/databases.md.
package sqlite

import (
	"cmp"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	_ "github.com/mattn/go-sqlite3" // the driver sqlite3

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/database"
)

func init() { database.Register("sqlite", connect) }

func connect(c *database.Connection) (func(bool) *sql.DB, error) {
	name := strings.TrimPrefix(c.Address, "file:")
	if name == "" || strings.HasPrefix(name, ":") || store.IsRemote(name) {
		return nil, errors.New("the URL must name a local file, as in jdbc:sqlite:shop.db")
	}
	_, path, err := store.For(name, c.Conf.Values)
	c.Take("user", "password") // programs give these to every database
	query := url.Values{"_busy_timeout": {cmp.Or(c.Take("busy_timeout"), "60000")}, "_txlock": {"immediate"},
		"_foreign_keys": {cmp.Or(c.Take("foreign_keys"), "false")}, "_sync": {"full"}}.Encode()
	return func(writes bool) *sql.DB {
		// A read does not create a file that is missing.
		mode := map[bool]string{false: "&mode=rw", true: "&mode=rwc"}[writes]
		db, _ := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+query+mode) // it fails only for an unknown driver
		return db
	}, err
}
