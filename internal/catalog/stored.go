package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the JSON of a warehouse's entries. A change to it needs a new formatVersion.

type storedDatabase struct {
	Comment    string            `json:"comment,omitempty"`
	Location   string            `json:"location"`
	Properties map[string]string `json:"properties,omitempty"`
}

type storedTable struct {
	ID          string            `json:"id"`
	Format      string            `json:"format,omitempty"`
	Location    string            `json:"location,omitempty"`
	MovedFrom   string            `json:"movedFrom,omitempty"`
	Managed     bool              `json:"managed,omitempty"`
	Schema      json.RawMessage   `json:"schema,omitempty"`
	Options     map[string]string `json:"options,omitempty"`
	PartitionBy []string          `json:"partitionBy,omitempty"`
	Buckets     int               `json:"buckets,omitempty"`
	BucketBy    []string          `json:"bucketBy,omitempty"`
	SortBy      []string          `json:"sortBy,omitempty"`
	ClusterBy   []string          `json:"clusterBy,omitempty"`
	Comment     string            `json:"comment,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
	View        *viewText         `json:"view,omitempty"`
}

// viewText is a permanent view as its user wrote it, or the whole statement that made a function.
type viewText struct {
	Query   string   `json:"query"`
	Columns []string `json:"columns,omitempty"`
	// Tables has the full name of each table that the query names in short, and of each such function, whose key ends in ().
	Tables map[string]string `json:"tables,omitempty"`
}

func (w *warehouse) encode(t *tableEntry) *storedTable {
	stored := &storedTable{ID: t.id, Format: t.format, Location: w.relative(t.location), MovedFrom: w.relative(t.movedFrom),
		Managed: t.managed, Options: t.options, PartitionBy: t.partitionBy, Buckets: t.Buckets, BucketBy: t.BucketBy,
		SortBy: t.SortBy, ClusterBy: t.ClusterBy, Comment: t.Comment, Properties: t.Properties, View: t.viewText}
	if t.schema != nil {
		stored.Schema = json.RawMessage(parser.TypeJSON(t.schema))
	}
	return stored
}

func (w *warehouse) decode(name tableName, s *storedTable) (t *tableEntry, err error) {
	t = &tableEntry{name: name, id: s.ID, format: s.Format, location: w.absolute(s.Location), movedFrom: w.absolute(s.MovedFrom),
		managed: s.Managed, options: s.Options, partitionBy: s.PartitionBy, viewText: s.View,
		Layout: plan.Layout{Buckets: s.Buckets, BucketBy: s.BucketBy, SortBy: s.SortBy, ClusterBy: s.ClusterBy},
		Notes:  plan.Notes{Comment: s.Comment, Properties: s.Properties}}
	if len(s.PartitionBy) > 0 {
		t.partitions = new(partitionSet)
	}
	if s.Schema != nil {
		var parsed types.Type
		parsed, err = parser.TypeOrJSON(string(s.Schema))
		t.schema, _ = parsed.(*types.Struct)
	}
	if err == nil && s.View != nil {
		t.view, err = s.View.relation()
	}
	if err == nil && (s.ID == "" || s.View == nil && s.Location == "" || t.schema == nil && (s.View != nil || !isLakeFormat(s.Format))) {
		err = fmt.Errorf("%s is damaged", w.tablePath(name))
	}
	return t, w.failed(err)
}

func (v *viewText) relation() (plan.Relation, error) {
	statement, err := parser.Statement(v.Query)
	rel, isQuery := statement.(plan.Relation)
	if !isQuery {
		return nil, fmt.Errorf("the text of a view is no query: %w", err)
	}
	followAppends(rel)
	if v.Columns != nil {
		rel = &plan.ToDF{Unary: build.Over(rel), Names: v.Columns}
	}
	tables, err := v.bound()
	return plan.BindViews(rel, tables), err
}

func (v *viewText) bound() (map[string]plan.Relation, error) {
	tables := map[string]plan.Relation{}
	for short, full := range v.Tables {
		shortName, err := parser.Name(short)
		if err != nil {
			return nil, err
		}
		fullName, err := parser.Name(full)
		if err != nil {
			return nil, err
		}
		tables[plan.ViewName(shortName)] = &plan.Table{Name: fullName}
	}
	return tables, nil
}

func newViewText(text string, columns []string, tables map[string]plan.Relation) *viewText {
	v := &viewText{Query: text, Columns: columns, Tables: map[string]string{}}
	for key, bound := range tables {
		v.Tables[plan.QuoteName(strings.Split(key, "\x00")...)] = plan.QuoteName(bound.(*plan.Table).Name...)
	}
	return v
}

// checkStorable refuses what a catalog that lasts could not give back, or must not write down.
func checkStorable(t *tableEntry) error {
	for _, key := range slices.Sorted(maps.Keys(t.options)) {
		if secret.Redact(key, t.options[key]) != t.options[key] {
			return sparkerr.Unsupported(
				"the option %s of a table in a catalog that lasts, which would store the secret; make it a setting", key)
		}
	}
	text := t.location
	if t.view != nil {
		text = t.viewText.Query
		for node := range plan.Walk(t.view) {
			if _, isParam := node.(*plan.Param); isParam {
				return sparkerr.New("UNSUPPORTED_FEATURE.PARAMETER_MARKER_IN_UNEXPECTED_STATEMENT",
					"A view that lasts cannot have parameters.")
			}
		}
	}
	if secret.Hide(text) != text {
		return sparkerr.Unsupported("a secret in the location or the query of %s, which a catalog that lasts would store", t.name)
	}
	return nil
}
