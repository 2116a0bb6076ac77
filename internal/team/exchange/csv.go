package exchange

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/ballast/ballast/internal/session"
)

const csvColumns = "id,time,person,machine,agent,project,session,thread,branch,model," +
	"requests,input,cache_read,cache_write,cache_write_1h,output,reasoning,context,web_searches,tool_calls,tool_errors,cost_usd"

// WriteCSV writes one row for each counted call of a priced history. Every field that
// comes from a transcript goes through text, which is to make it safe in a spreadsheet.
func WriteCSV(w io.Writer, h *session.History, text func(string) string) error {
	out := csv.NewWriter(w)
	_ = out.Write(strings.Split(csvColumns, ",")) // Error reports it below
	tools := CountTools(h)
	var row []string
	for s, t := range h.Threads {
		for i := range t.Calls {
			c := &t.Calls[i]
			if !c.Counted() {
				continue
			}
			row = append(row[:0], hexID(c.ID).String(), moment(c.Time).String())
			for _, name := range [...]string{s.Person, s.Machine, s.Agent, s.Project, s.ID, t.ID, c.Branch, c.Model} {
				row = append(row, text(name))
			}
			for _, n := range [...]int64{
				int64(c.Requests), int64(c.Input), int64(c.CacheRead), int64(c.CacheWrite), int64(c.CacheWrite1h), int64(c.Output),
				int64(c.Reasoning), int64(c.Context), int64(c.WebSearches), tools[c.ID].Calls, tools[c.ID].Errors,
			} {
				row = append(row, strconv.FormatInt(n, 10))
			}
			cost := ""
			if usd := costOf(c); usd != nil {
				cost = strconv.FormatFloat(*usd, 'f', -1, 64)
			}
			row = append(row, cost)
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}
