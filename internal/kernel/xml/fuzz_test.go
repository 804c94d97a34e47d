package xml

import (
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

var seeds = []string{
	`<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "]>">]><r k='1'><ROW id="&#x41;">t<a>1.5</a><a u="x">2<b/></a><!-- c --><![CDATA[<]]>&amp;</ROW></r>`,
	"<r>«<a>»", "<r>«<a>1</a>»</r>", "<r>«<ROW>x</ROW>»</r>", "<r>«&lt;»</r>", "<r>«<![CDATA[x]]>»</r>", "<r «a='1' »/>", "<!DOCTYPE «<»", "<r><a>«9»e9</a></r>",
	"<r><d>2024-02-29</d><d>2024-02-29 10:00</d><t>true</t></r>",
}

// FuzzDocument checks that what is read of a record can be written and parsed again.
func FuzzDocument(f *testing.F) {
	o, _ := ParseOptions(map[string]string{"indent": ""}, conf.Default())
	fuzztest.Text(f, seeds, func(t *testing.T, text string) {
		var tree Tree
		if tree.ParseDocument(text) != nil {
			return
		}
		inferrer := NewInferrer(o)
		inferrer.Add(&tree)
		for _, schema := range []*types.Struct{inferrer.Schema(), types.StructOf(types.Field{Name: "a", Type: types.Variant})} {
			decoder, err := NewDecoder(o, schema)
			if err != nil {
				return // a field is named as the column for corrupt records
			}
			_ = decoder.Convert(&tree, nil) // a malformed record is stored too
			batch := vector.NewBatch(schema, 1)
			decoder.Store(batch.Columns, 0)
			encoder, _ := NewEncoder(o, schema)
			encoder.Bind(batch.Columns)
			if written, err := encoder.Append(nil, 0); err == nil {
				if fault := new(Tree).ParseDocument(string(written)); fault != nil && !fault.Limit && !strings.Contains(fault.Reason, "twice") {
					t.Errorf("%.200q is written as %.200q: %v", text, written, fault)
				}
			}
		}
	})
}

// FuzzRows checks that the records do not depend on where the first buffer ends.
func FuzzRows(f *testing.F) {
	o, _ := ParseOptions(nil, conf.Default())
	records := func(text string, have int) (found []string) {
		rows := NewRows(o)
		for pos := 0; ; {
			start, fault := rows.Next(text[pos:have])
			switch pos += start; {
			case have < len(text) && (pos == have || fault != nil && fault.Short):
				have = len(text)
			case fault != nil:
				return append(found, "fault")
			case pos == have:
				return append(found, rows.Unclosed())
			default:
				found, pos = append(found, rows.Source()), pos+len(rows.Source())
			}
		}
	}
	fuzztest.Text(f, seeds, func(t *testing.T, text string) {
		want := records(text, len(text))
		for have := 0; have < len(text); have += 1 + len(text)*len(text)/20_000 {
			if got := records(text, have); !slices.Equal(got, want) {
				t.Fatalf("with %d bytes of %.200q at first: got %.200q, want %.200q", have, text, got, want)
			}
		}
	})
}
