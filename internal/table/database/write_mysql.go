package database

import (
	"cmp"
	"crypto/sha256"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

var (
	lastNamePart = regexp.MustCompile(namePart + `$`)
	// withoutRollback matches the engines that keep the rows of a statement that failed.
	withoutRollback = regexp.MustCompile(`(?i)\bENGINE *=? *(MyISAM|MRG_MyISAM|Aria|MEMORY|CSV|ARCHIVE)\b`)
)

// inMySQL is write for a database in which CREATE and DROP commit. A new table is filled under another name, and then renamed.
func (w *writer) inMySQL(definition string) error {
	// The connection's settings, lock and temporary table must not go back to the pool.
	defer func() { _ = w.Raw(func(any) error { return driver.ErrBadConn }) }()
	if err := w.exec("SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"); err != nil {
		return err
	}
	name, old := w.Name, w.columnsOf(w.Name)
	if old == nil || w.Mode == plan.Overwrite && !w.KeepsTable {
		// Writers of one table take turns, and each finds what a killed one has left.
		own := lastNamePart.FindString(name)
		tag := fmt.Sprintf("_iskra_%.8x", sha256.Sum256([]byte(strings.Trim(own, "`"))))
		var locked bool
		if err := w.QueryRowContext(w.ctx, "SELECT GET_LOCK(?, 86400)", tag).Scan(&locked); err != nil || !locked {
			return cmp.Or(err, errors.New("another write of the table has not ended"))
		}
		old = w.columnsOf(name)
		if old == nil || w.Mode == plan.Overwrite && !w.KeepsTable {
			return w.replaceInMySQL(definition, strings.TrimSuffix(name, own)+tag, old != nil)
		}
	}
	var statement string
	// A view has more columns here, and is left to its tables.
	if w.QueryRowContext(w.ctx, "SHOW CREATE TABLE "+name).Scan(new(string), &statement) == nil && withoutRollback.MatchString(statement) {
		return sparkerr.Unsupported("adding rows to %s, whose %s cannot undo a write that fails",
			name, withoutRollback.FindString(statement))
	}
	return w.write(definition, old)
}

func (w *writer) replaceInMySQL(definition, tag string, hasOld bool) error {
	name, fresh, aside := w.Name, tag+"_new", tag+"_old"
	clear := "DROP TABLE IF EXISTS " + fresh + ", " + aside
	if err := w.exec(clear); err != nil {
		return err
	} else if err := w.exec("CREATE TABLE " + fresh + definition); err != nil {
		return err
	}
	filler := *w
	filler.standIn, filler.Mode = fresh, plan.Append
	if err := filler.write("", w.columnsOf(fresh)); err != nil {
		_ = w.exec(clear) // or else the next write does
		return err
	}
	if !hasOld {
		return w.exec("RENAME TABLE " + fresh + " TO " + name)
	}
	if err := w.exec("RENAME TABLE " + name + " TO " + aside + ", " + fresh + " TO " + name); err != nil {
		return err
	}
	// If another table's foreign key keeps the old one from going, it has to come back.
	failed := w.exec("DROP TABLE " + aside)
	if failed != nil && w.exec("RENAME TABLE "+name+" TO "+fresh+", "+aside+" TO "+name) == nil {
		_ = w.exec(clear)
		return failed
	}
	return nil
}
