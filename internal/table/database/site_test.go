//go:build cgo

package database_test

import (
	"crypto/rand"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	_ "github.com/iskra-data/iskra/mysql"
	_ "github.com/iskra-data/iskra/postgres"
	_ "github.com/iskra-data/iskra/sqlite"
)

const postgres, mysql, sqlite = "postgresql", "mysql", "sqlite"

// site is a session and an empty database.
type site struct {
	sessiontest.Site
	kind, host, url string
	db              *sql.DB
}

func newSite(t *testing.T, kind string, options ...iskra.Option) *site {
	s := &site{Site: sessiontest.Open(t, append(options, iskra.Threads(3))...), kind: kind}
	if kind == sqlite {
		path := filepath.Join(t.TempDir(), "a shop.db")
		s.url, s.db = "jdbc:sqlite:"+path, s.pool("sqlite3", path)
		return s
	}
	s.host = sessiontest.Needs(t, map[string]string{postgres: "ISKRA_TEST_POSTGRES", mysql: "ISKRA_TEST_MYSQL"}[kind],
		"the host and port of a server that .ci/databases has started")
	open := func(name string) *sql.DB {
		if kind == postgres {
			return s.pool("pgx", "postgres://iskra:"+sessiontest.Secret+"@"+s.host+"/"+name)
		}
		return s.pool("mysql", "iskra:"+sessiontest.Secret+"@tcp("+s.host+")/"+name)
	}
	name, server := "t"+strings.ToLower(rand.Text()), open("iskra")
	_, err := server.ExecContext(t.Context(), "CREATE DATABASE "+name+map[string]string{mysql: " CHARACTER SET utf8mb4"}[kind])
	s.Must(err)
	t.Cleanup(func() {
		_, _ = server.Exec("DROP DATABASE " + name + map[string]string{postgres: " (FORCE)"}[kind]) //nolint:noctx // the test's has ended
	})
	s.url, s.db = "jdbc:"+kind+"://"+s.host+"/"+name, open(name)
	return s
}

func (s *site) pool(driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	s.Must(err)
	s.Cleanup(func() { db.Close() })
	return db
}

func eachDatabase(t *testing.T, test func(*site), options ...iskra.Option) {
	for _, kind := range []string{postgres, mysql, sqlite} {
		t.Run(kind, func(t *testing.T) { test(newSite(t, kind, options...)) })
	}
}

func (s *site) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		if _, err := s.db.ExecContext(s.Context(), statement); err != nil {
			s.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// options takes more as names and values in turn.
func (s *site) options(table string, more ...string) map[string]string {
	options := map[string]string{"url": s.url, "user": "iskra", "password": sessiontest.Secret}
	if table != "" {
		options["dbtable"] = table
	}
	for i := 0; i < len(more); i += 2 {
		options[more[i]] = more[i+1]
	}
	return options
}

func (s *site) read(table string, more ...string) iskra.DataFrame {
	r := s.Read().Format("jdbc")
	for name, value := range s.options(table, more...) {
		r = r.Option(name, value)
	}
	return r.Load()
}

func (s *site) write(df iskra.DataFrame, mode iskra.SaveMode, table string, more ...string) error {
	w := df.Write().Format("jdbc").Mode(mode)
	for name, value := range s.options(table, more...) {
		w = w.Option(name, value)
	}
	return w.Save(s.Context(), "")
}

func (s *site) fromDB(query string, args ...any) iskra.DataFrame {
	s.Helper()
	df, err := s.FromDB(s.Context(), s.db, query, args...)
	s.Must(err)
	return df
}

// expectSame compares two frames' rows in any order.
func (s *site) expectSame(got, want iskra.DataFrame, what string) {
	s.Helper()
	var texts [2]string
	for i, df := range []iskra.DataFrame{got, want} {
		var err error
		if texts[i], err = s.Rows(df.SelectExpr("sort_array(collect_list(to_json(struct(*))))")); err != nil {
			s.Errorf("%s: %v", what, err)
			return
		}
	}
	if texts[0] != texts[1] {
		s.Errorf("%s:\ngot  %.1500s\nwant %.1500s", what, texts[0], texts[1])
	}
}
