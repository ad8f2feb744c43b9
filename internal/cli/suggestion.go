package cli

import (
	"context"
	"math"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/serving"
)

// writeSuggestion writes the table, the JSON, or with a file for the table both.
func (a *app) writeSuggestion(ctx context.Context, s *kernfit.Suggestion, output string, asJSON bool) error {
	notes := a.tell(&s.Runs)
	a.warnOf(s.Warnings, fromOthers)
	if !asJSON || output != "" && output != "-" {
		headings, columns := suggestionColumns(s)
		if err := a.writeTable(ctx, output, s.Settings, headings, columns); err != nil || !asJSON {
			return err
		}
	}
	return a.summarize(true, suggestionSummary(s, notes), nil)
}

// suggestionColumns returns those that follow the settings.
func suggestionColumns(s *kernfit.Suggestion) (headings []string, columns [][]float64) {
	for k, target := range s.Targets {
		p := &s.Predictions[k]
		layout := new(serving.Options).Layout(target, p.Median != nil)
		headings, columns = append(headings, layout.Names()...), append(columns, layout.Columns(p)...)
	}
	if s.Chance != nil {
		headings, columns = append(headings, "chance"), append(columns, s.Chance)
	}
	return headings, columns
}

// predicted is one target's prediction at one row, as JSON has it.
type predicted struct {
	Mean   float64  `json:"mean"`
	SD     float64  `json:"sd"`
	Lower  float64  `json:"lower"`
	Upper  float64  `json:"upper"`
	Median *float64 `json:"median,omitempty"`
}

func predictedAt(p *kernfit.Prediction, i int) predicted {
	row := predicted{Mean: p.Mean[i], SD: p.SD[i], Lower: p.Lower[i], Upper: p.Upper[i]}
	if p.Median != nil {
		row.Median = &p.Median[i]
	}
	return row
}

// suggestionSummary is a suggestion as JSON has it.
func suggestionSummary(s *kernfit.Suggestion, notes []string) any {
	type row struct {
		Settings map[string]any `json:"settings"`
		predicted
		Targets map[string]predicted `json:"targets"`
		Chance  *float64             `json:"chance,omitempty"`
	}
	rows := make([]row, len(s.Mean))
	for i := range rows {
		rows[i] = row{map[string]any{}, predictedAt(&s.Prediction, i), map[string]predicted{}, nil}
		for _, c := range s.Settings.Columns {
			rows[i].Settings[c.Name] = settingAt(c, i)
		}
		for k, target := range s.Targets {
			rows[i].Targets[target] = predictedAt(&s.Predictions[k], i)
		}
		if s.Chance != nil {
			rows[i].Chance = &s.Chance[i]
		}
	}
	return struct {
		Target      string   `json:"target"`
		Suggestions []row    `json:"suggestions"`
		Missed      bool     `json:"missed"`
		Unmet       []string `json:"unmet"`
		Settled     bool     `json:"settled"`
		Notes       []string `json:"notes"`
	}{s.Target, rows, s.Missed, append([]string{}, s.Unmet...), s.Settled, notes}
}

func settingAt(c kernfit.Column, i int) any {
	switch {
	case c.Labels != nil:
		return c.Labels[i]
	case c.Times != nil:
		return c.Times[i]
	case math.IsNaN(c.Numbers[i]):
		return nil
	}
	return c.Numbers[i]
}
