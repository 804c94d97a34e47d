//go:build cgo

package database_test

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestSaveModes(t *testing.T) {
	eachDatabase(t, func(s *site) {
		s.Must(s.write(s.Query("SELECT 1 AS id, 'a' AS name"), iskra.Append, "t", "createTableColumnTypes", "name VARCHAR(3)"))
		s.ExpectError(s.write(s.Range(0, 1), iskra.ErrorIfExists, "t"), "TABLE_OR_VIEW_ALREADY_EXISTS", "t")
		s.Must(s.write(s.Range(0, 1), iskra.Ignore, "t"))
		s.Must(s.write(s.Query("SELECT 'b' AS NAME, 2 AS id"), iskra.Append, "t"))
		s.ExpectError(s.write(s.Query("SELECT 1 AS other"), iskra.Append, "t"), "COLUMN_NOT_DEFINED_IN_TABLE", "other")
		if s.kind != sqlite {
			s.ExpectError(s.write(s.Query("SELECT 3 AS id, 'long' AS name"), iskra.Append, "t"), "FAILED_JDBC", "Nothing was written")
		}
		s.Expect(s.read("t"), "{1, a} {2, b}")
		s.exec("CREATE UNIQUE INDEX one ON t (id)")
		s.Must(s.write(s.read("t").SelectExpr("id + 1 AS id", "name"), iskra.Overwrite, "t", "truncate", "true"))
		s.ExpectError(s.write(s.read("t"), iskra.Append, "t"), "FAILED_JDBC", "Nothing was written")
		s.Expect(s.read("t").OrderBy(fn.Col("id")), "{2, a} {3, b}")
		s.Must(s.write(s.read("t").SelectExpr("sum(id) AS total"), iskra.Overwrite, "t"))
		s.Expect(s.read("t").SelectExpr("total"), "{5}")
		s.Must(s.write(s.Range(0, 0), iskra.Overwrite, "t"))
		s.Expect(s.read("t").SelectExpr("count(id)"), "{0}")
	})
}

func TestNamesStayData(t *testing.T) {
	eachDatabase(t, func(s *site) {
		const odd = "`a\"; DROP TABLE t; -- ``?$1'\\`"
		s.Must(s.Range(0, 1).Write().SaveToDB(s.Context(), s.db, "t"))
		df := s.Query("SELECT 1 AS %s, 'x' AS `select`", odd)
		s.Must(df.Write().SaveToDB(s.Context(), s.db, odd))
		s.Must(df.Write().UpsertToDB(s.Context(), s.db, odd, "select"))
		s.Must(s.write(df, iskra.Overwrite, "u"))
		s.Expect(s.read("u").FilterExpr(odd+" = 1"), "{1, x}")
		s.ExpectError(s.write(df, iskra.Overwrite, "u; DROP TABLE t"), plan.IllegalArgument, "dbtable")
		s.Expect(s.read("t"), "{0}")
	})
}

func TestUpsert(t *testing.T) {
	eachDatabase(t, func(s *site) {
		upsert := func(df iskra.DataFrame) error { return df.Write().UpsertToDB(s.Context(), s.db, "t", "a", "B") }
		s.exec("CREATE TABLE t (a bigint, b varchar(9), v bigint, note varchar(9) DEFAULT 'new', PRIMARY KEY (a, b))")
		rows := func(from, to int64, v string) iskra.DataFrame {
			return s.Range(from, to).SelectExpr(v+" AS v", "id DIV 3 AS a", "string(id % 3) AS b")
		}
		s.Must(upsert(rows(0, 20_000, "1")))
		s.exec("UPDATE t SET note = 'old'")
		s.Must(upsert(rows(15_000, 30_000, "2")))
		s.ExpectError(upsert(rows(0, 1, "3").Union(rows(0, 1, "4"))), "MERGE_CARDINALITY_VIOLATION", "Nothing was written")
		s.ExpectError(upsert(s.Query("SELECT 1 AS a")), "UNRESOLVED_COLUMN", "B")
		s.Must(upsert(rows(0, 3, "1").Drop("v")))
		s.Expect(s.read("t").SelectExpr("count(*)", "sum(v)", "count_if(note = 'old')"), "{30000, 45000, 20000}")
	})
}

func TestAnEngineWithoutRollbackIsRefused(t *testing.T) {
	s := newSite(t, mysql)
	s.exec("CREATE TABLE t (id bigint) ENGINE = MyISAM")
	s.ExpectError(s.write(s.Range(0, 1), iskra.Append, "t"), sparkerr.NotSupported, "MyISAM")
}

// ways are the writes that must be all or nothing.
var ways = map[string]func(s *site) error{
	"append":    func(s *site) error { return s.write(s.many(), iskra.Append, "t") },
	"overwrite": func(s *site) error { return s.write(s.many(), iskra.Overwrite, "t") },
	"truncate":  func(s *site) error { return s.write(s.many(), iskra.Overwrite, "t", "truncate", "true") },
}

func (s *site) many() iskra.DataFrame {
	return s.Range(0, 200_000).SelectExpr("id", "sha1(string(id)) AS name")
}

// eachWay checks that the table has its old rows after stop, and can be written again.
func eachWay(t *testing.T, stop func(s *site, way string)) {
	eachDatabase(t, func(s *site) {
		s.Must(s.write(s.many().Limit(3), iskra.ErrorIfExists, "t"))
		for _, way := range []string{"append", "truncate", "overwrite"} {
			stop(s, way)
			s.Expect(s.read("t").SelectExpr("count(*)", "sum(id)"), "{3, 3}")
		}
		s.Must(s.write(s.Range(0, 1), iskra.Overwrite, "t"))
		if s.kind == mysql {
			s.Expect(s.fromDB("SELECT table_name FROM information_schema.tables WHERE table_schema = database()"), "{t}")
		}
	})
}

// cutting returns the URL of a proxy that calls cut, and drops the connection, after two megabytes in one direction.
func (s *site) cutting(sent bool, cut func()) string {
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	s.Must(err)
	s.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn, limited bool) {
		if !limited {
			_, _ = io.Copy(to, from)
		} else if _, err := io.CopyN(to, from, 2<<20); err == nil {
			cut()
		}
		to.Close()
		from.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(s.Context(), "tcp", s.host); err == nil {
				go pass(server, client, sent)
				go pass(client, server, !sent)
			}
		}
	}()
	return strings.Replace(s.url, s.host, listener.Addr().String(), 1)
}

func TestAKilledWriteLeavesTheOldRows(t *testing.T) {
	if way, url, isChild := strings.Cut(os.Getenv("WRITE_UNTIL_KILLED"), " "); isChild {
		t.Fatal("the write ended: ", ways[way](&site{Site: sessiontest.Open(t), url: url}))
	}
	eachWay(t, func(s *site, way string) {
		ctx, kill := context.WithCancel(s.Context())
		defer kill()
		url := s.url
		if s.kind != sqlite {
			url = s.cutting(true, func() { kill(); time.Sleep(100 * time.Millisecond) })
		} else {
			go func() {
				for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
					if file, err := os.Stat(strings.TrimPrefix(s.url, "jdbc:sqlite:")); err == nil && file.Size() > 2<<20 {
						kill()
					}
				}
			}()
		}
		child := exec.CommandContext(ctx, os.Args[0], "-test.run", t.Name()+"$")
		child.Env = append(os.Environ(), "TMPDIR="+s.TempDir(), "WRITE_UNTIL_KILLED="+way+" "+url)
		if output, _ := child.CombinedOutput(); ctx.Err() == nil || strings.Contains(string(output), "ended") {
			s.Fatalf("the writer was not killed: %s", output)
		}
	})
}

func TestADroppedConnectionIsAnError(t *testing.T) {
	eachWay(t, func(s *site, way string) {
		if s.kind == sqlite {
			s.Skip("it has no connection")
		}
		cut := *s
		cut.url = s.cutting(true, func() {})
		s.ExpectError(ways[way](&cut), "FAILED_JDBC", "Nothing was written to t.")
		if way == "append" {
			s.Must(s.write(s.many(), iskra.Overwrite, "big"))
			s.ExpectFailure(s.read("big", "url", s.cutting(false, func() {})).SelectExpr("max(name)"), "FAILED_JDBC", "")
			s.exec("DROP TABLE big")
		}
	})
}

func TestAFailedQueryLeavesTheOldRows(t *testing.T) {
	eachWay(t, func(s *site, _ string) {
		s.ExpectError(s.write(s.many().SelectExpr("1 DIV (id - 150000) AS id"), iskra.Overwrite, "t"), "DIVIDE_BY_ZERO", "")
	})
}
