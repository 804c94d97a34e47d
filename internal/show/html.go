package show

import (
	"fmt"
	"html"
	"io"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/kernel/cast"
)

// HTML writes the first rows as the table that a notebook shows. Of the layout it uses only Truncate.
func HTML(w io.Writer, rows engine.Stream, zone *time.Location, layout Layout, limit int) error {
	style, fields := cast.Style{Zone: zone, Show: true}, rows.Schema().Fields
	text := "<table border='1'>\n" + htmlRow("th", rows.Schema().Names())
	var body strings.Builder
	shown, footer := 0, ""
	for footer == "" {
		batch, err := rows.Next()
		if err != nil {
			return err
		} else if batch == nil {
			break
		}
		for i := range min(batch.Len, limit-shown) {
			cells := make([]string, len(fields))
			for j, v := range batch.Columns {
				cells[j] = truncate(string(style.Appender(v, fields[j].Type)(nil, i)), layout.Truncate)
			}
			body.WriteString(htmlRow("td", cells))
		}
		shown += batch.Len
		if shown > limit && limit == 1 {
			footer = "only showing top 1 row\n"
		} else if shown > limit {
			footer = fmt.Sprintf("only showing top %d rows\n", limit)
		}
	}
	_, err := io.WriteString(w, text+body.String()+"</table>\n"+footer)
	return err
}

func htmlRow(tag string, cells []string) string {
	for i, cell := range cells {
		cells[i] = html.EscapeString(cell)
	}
	return "<tr><" + tag + ">" + strings.Join(cells, "</"+tag+"><"+tag+">") + "</" + tag + "></tr>\n"
}
