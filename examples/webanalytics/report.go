package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

const session, clock = "session_session_id", "datetime_utc"

var keys = []string{
	"date", "hour", "host name", "source", "medium", "country", "state", "city",
	"page path", "previous page path", "page title",
}

var renames = [][2]string{
	{"data_cs_host", "host name"}, {"ext_source_name", "source"}, {"ext_source_type", "medium"},
	{"ext_geo_country", "country"}, {"ext_geo_region", "state"}, {"ext_geo_city", "city"},
	{"data_cs_uri_stem", "page path"}, {"data_wt_ti", "page title"},
}

// spellings maps a place's other spellings to its name.
type spellings map[string]string

type input struct {
	hits           iskra.DataFrame
	countries, geo spellings
}

func read(ctx context.Context, s *iskra.Session, dir string) (in input, err error) {
	if in.countries, err = readSpellings(filepath.Join(dir, "countries.txt")); err != nil {
		return in, err
	}
	if in.geo, err = readSpellings(filepath.Join(dir, "cities.txt")); err != nil {
		return in, err
	}
	in.hits = s.Read().Option("header", true).Option("inferSchema", true).CSV(filepath.Join(dir, "clicks.csv"))
	// Any action would infer the types. Asking now lets that be timed apart.
	_, err = in.hits.Schema(ctx)
	return in, err
}

func readSpellings(path string) (spellings, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	table := spellings{}
	for line := range strings.Lines(string(text)) {
		spelling, name, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if !ok {
			return nil, fmt.Errorf("%s: the line %q is not spelling=name", path, line)
		}
		table[spelling] = name
	}
	return table, nil
}

func report(in input) iskra.DataFrame {
	col, lit := fn.Col, fn.Lit
	hits := in.hits
	for _, rename := range renames {
		hits = hits.WithColumnRenamed(rename[0], rename[1])
	}
	nextHit := fn.Lead(col(clock)).Over(iskra.Window().PartitionBy(col(session)).OrderBy(col(clock)))
	hits = hits.
		WithColumn("previous page path", ownPath.Call(col("host name"), col("data_cs_referer"))).
		WithColumn("country", lit(in.countries).GetItem(col("country"))).
		WithColumn("city", cityName(in.geo).Call(col("city"), col("state"))).
		WithColumn("state", stateName(in.geo).Call(col("state"))).
		WithColumn("seconds", fn.UnixTimestamp(nextHit).Minus(fn.UnixTimestamp(col(clock))))
	sizes := hits.GroupBy(session).Count().WithColumnRenamed("count", "pages")
	return hits.JoinUsing(sizes, iskra.Inner, session).
		WithColumn("bounce", fn.When(col("pages").Eq(lit(1)), lit(1)).Otherwise(lit(0))).
		WithColumn("entry", fn.When(col("sequence_number").Eq(lit(0)), lit(1)).Otherwise(lit(0))).
		WithColumn("hour", fn.Hour(col(clock))).
		WithColumn("date", fn.DateFormat(fn.DateTrunc(lit("day"), col(clock)), lit("yyyy-MM-dd"))).
		GroupBy(keys...).
		Agg(fn.Count(lit(1)).As("page views"),
			fn.CountDistinct(col(session)).As("unique page views"),
			fn.Sum(col("bounce")).As("bounces"),
			fn.Sum(col("entry")).As("sessions"),
			fn.Avg(col("seconds")).As("time on page")).
		FillNulls(map[string]any{"page title": "Empty Title", "time on page": 0}).
		WithColumn("page title", unquote.Call(col("page title")))
}
