package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// predictCSV answers with what the predict command would write. The answer is
// whole before any of it is sent, so that a bad last row still gets its status.
func (s *Server) predictCSV(ctx context.Context, w http.ResponseWriter, q *request) error {
	var (
		answer   bytes.Buffer
		warnings kernfit.Warnings
	)
	err := s.gate.work(ctx, s.config.Timeout, func(ctx context.Context) error {
		q.options.Reading.Once, q.options.Reading.Expect = true, q.model.headings
		data, err := source.Read("the request", bytes.NewReader(q.body.Bytes()), q.options.Reading)
		if err != nil {
			return err
		}
		defer data.Close()
		warnings, err = q.writeCSV(ctx, &answer, data)
		return err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", csvType+"; charset=utf-8")
	w.Header().Set("Kernfit-Warnings", fmt.Sprintf("incomplete=%d, unseen=%d, outside=%d",
		warnings.Incomplete, warnings.Unseen, warnings.Outside))
	_, _ = answer.WriteTo(w)
	return nil
}

func (q *request) writeCSV(
	ctx context.Context, answer *bytes.Buffer, data *source.Source,
) (warnings kernfit.Warnings, err error) {
	m, headings := q.model, data.Headings()
	for i, field := range m.fields {
		if m.required[i] && names.Index(field.Name, headings) < 0 {
			return warnings, m.missing("the header row", field.Name, headings)
		}
	}
	out, err := table.NewWriter(answer, "", headings, q.options.Names(m.Model))
	if err != nil {
		return warnings, err
	}
	for rows, err := range data.Rows(ctx, m.fields) {
		if err != nil {
			return warnings, err
		}
		if err := q.ticket.addRows(len(rows.Batch.Lines)); err != nil {
			return warnings, err
		}
		p, err := q.options.Predict(ctx, m.Model, rows.Table)
		if err != nil {
			return warnings, err
		}
		warnings.Add(p.Warnings)
		if err := out.Write(rows.Batch, p.Columns); err != nil {
			return warnings, err
		}
	}
	return warnings, out.Close()
}
