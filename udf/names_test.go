//go:build cgo

package udf_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

type visit struct {
	UserID, HTTPStatus int
	PageIDs            []struct{ IsA1 bool }
	Tagged             int `iskra:"KeptSo"`
}

func TestSnakeCase(t *testing.T) {
	s := sessiontest.Open(t, iskra.SnakeCase())
	visits := iskra.FromSlice(s.Session, []visit{{UserID: 1}})
	same := udf.Of1(func(v visit) visit { return v })
	for _, df := range []iskra.DataFrame{visits, visits.Transform(udf.Rows(func(v []visit) []visit { return v })),
		visits.Select(same.Call(fn.Struct(fn.Col("*"))).As("v")).SelectExpr("v.*")} {
		s.Expect(df.SelectExpr("typeof(struct(*))", "user_id"),
			"{struct<user_id:bigint,http_status:bigint,page_ids:array<struct<is_a1:boolean>>,KeptSo:bigint>, 1}")
	}
}

func TestKeepInputAndKeys(t *testing.T) {
	type sale struct{ Amount int64 }
	type share struct{ Amount, Share float64 }
	s := sessiontest.Open(t, iskra.SnakeCase())
	sales := s.Query("FROM VALUES ('a', 1, 'x'), ('a', 3, 'y') t(shop, amount, note)")
	shares := udf.Rows(func(rows []sale) []share { return []share{{0.5, float64(rows[0].Amount) / 4}, {1.5, 0.75}} })
	s.Expect(sales.Transform(shares, iskra.PartitionBy("shop"), iskra.KeepInput()).SelectExpr("to_json(struct(*))").Limit(1),
		`{{"shop":"a","amount":0.5,"note":"x","share":0.25}}`)
	count := udf.Rows(func(rows []sale) []struct{ RowCount int } { return []struct{ RowCount int }{{len(rows)}} })
	s.Expect(sales.Transform(count, iskra.PartitionBy("shop"), iskra.KeepKeys()).
		SelectExpr("to_json(struct(*))"), `{{"shop":"a","row_count":2}}`)
	if _, err := s.Rows(sales.Transform(count, iskra.PartitionBy("shop"), iskra.KeepInput())); err == nil {
		t.Error("one row keeps the columns of two")
	}
}

func TestALiteralIsNamedByItsLine(t *testing.T) {
	s := sessiontest.Open(t)
	_, _, line, _ := runtime.Caller(0)
	byRow := udf.Try1(func(int64) (int64, error) { return 0, errors.New("no") })
	byGroup := udf.Rows(func([]int64) []int64 { panic("no") })
	for want, df := range map[string]iskra.DataFrame{fmt.Sprint("names_test.go:", line+1): s.Range(0, 1).Select(byRow.Call(fn.Col("id"))),
		fmt.Sprint("names_test.go:", line+2): s.Range(0, 1).Transform(byGroup), "own": s.Range(0, 1).Transform(byGroup.Named("own"))} {
		_, err := s.Rows(df)
		if e, _ := errors.AsType[*sparkerr.Error](err); !errors.Is(err, sparkerr.FunctionFailed) || !strings.Contains(e.Message, want) ||
			e.Params["functionName"] != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
