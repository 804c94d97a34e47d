package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/iskra-data/iskra/internal/plan"
)

// completionTime limits the look-ups for one Tab, since a view's columns may have to be read from files.
const completionTime = 2 * time.Second

func isNotNameRune(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// complete returns the names that can replace the word before the cursor, and the text on either side.
func (s *shell) complete(ctx context.Context, line string, cursor int) (head string, names []string, tail string) {
	before, tail := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	if quote := strings.LastIndexByte(before, '\''); strings.Count(before, "'")%2 == 1 {
		return before[:quote+1], pathsFrom(before[quote+1:]), tail
	}
	head = strings.TrimRightFunc(before, func(r rune) bool { return !isNotNameRune(r) })
	if strings.TrimSpace(before) == "" {
		return before, []string{"  "}, tail // indentation, typed or pasted
	}
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	typed := strings.Join(s.lines, "\n") + "\n" + head
	prefix := strings.ToLower(before[len(head):])
	for _, name := range s.candidates(ctx, typed, tail, prefix != "") {
		if !strings.HasPrefix(strings.ToLower(name), prefix) {
			continue
		}
		if strings.ContainsFunc(name, func(r rune) bool { return isNotNameRune(r) || r > unicode.MaxASCII }) {
			name = plan.QuoteName(name)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return head, slices.Compact(names), tail
}

// candidates returns the names that fit between before and after. A look-up that fails only makes them fewer.
func (s *shell) candidates(ctx context.Context, before, after string, withFunctions bool) (names []string) {
	tables, _ := s.ask(ctx, &plan.Show{Kind: plan.ShowTables}, "tableName")
	words := strings.FieldsFunc(strings.ToLower(before), isNotNameRune)
	if n := len(words); n > 0 && slices.Contains([]string{"from", "join", "table", "view", "describe"}, words[n-1]) {
		return tables
	}
	words = append(words, strings.FieldsFunc(strings.ToLower(after), isNotNameRune)...)
	named := slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return !slices.Contains(words, strings.ToLower(table)) })
	if len(named) == 0 {
		named = tables // SELECT comes before FROM
	}
	for _, table := range named {
		if schema, err := s.engine.Schema(ctx, &plan.Table{Node: plan.NewNode(plan.Origin{}), Name: []string{table}}); err == nil {
			names = append(names, schema.Names()...)
		}
	}
	if strings.HasSuffix(before, ".") || !withFunctions {
		return names
	}
	functions, _ := s.ask(ctx, &plan.Show{Kind: plan.ShowFunctions}, "function")
	return slices.Concat(names, tables, functions)
}

// pathsFrom returns the local paths that start with a text, with a slash after a folder's. Hidden ones need their dot.
func pathsFrom(text string) (paths []string) {
	dir, start := filepath.Split(text)
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, e := range entries {
		if name := e.Name(); strings.HasPrefix(name, start) && (start != "" || name[0] != '.') {
			if info, err := os.Stat(dir + name); err == nil && info.IsDir() {
				name += "/"
			}
			paths = append(paths, dir+strings.ReplaceAll(name, "'", `\'`))
		}
	}
	return paths
}
