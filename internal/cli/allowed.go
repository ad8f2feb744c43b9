package cli

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// allowedFlags describe the settings at which a run can be made, for design and suggest alike.
type allowedFlags struct {
	at, over, sums []string
	from           string
	reading        *table.Options
}

// allowedHelp tells the forms of those flags.
const allowedHelp = `The settings at which a run can be made:
  --over temp=20:80           a range; LOW..HIGH for times
  --over passes=1:5:1         in steps, where 0 is continuous
  --over dose=0.01:100:log    on a log scale, or else :linear
  --over solvent=A,B          a list of levels, which may be numbers
  --at age=28                 held
  --sum a,b,c=100             a total; also 'a,b<=250' and 'a,b>=10'
  --from stock.csv            only the rows of a table, whose other columns pass through`

func addAllowedFlags(command *cobra.Command) *allowedFlags {
	f, flags := &allowedFlags{reading: tableFlags(command)}, command.Flags()
	flags.StringArrayVar(&f.over, "over", nil, "range or levels of an input, as `NAME=LOW:HIGH`; can be repeated")
	flags.StringArrayVar(&f.at, "at", nil, "hold an input at a setting, as `NAME=VALUE`; can be repeated")
	flags.StringArrayVar(&f.sums, "sum", nil, "total of some inputs, as `NAME,NAME=TOTAL`; can be repeated")
	flags.StringVar(&f.from, "from", "", "choose among the rows of a `FILE`")
	return f
}

// plan reads all of the flags but --from. Its Inputs are in the order given.
func (f *allowedFlags) plan() (kernfit.Plan, error) {
	p := kernfit.Plan{
		Region:  kernfit.Region{At: map[string]any{}, Over: map[string][2]any{}},
		Choices: kernfit.Choices{Steps: map[string]float64{}, Levels: map[string][]any{}, Log: map[string]bool{}},
	}
	for i, flag := range slices.Concat(f.over, f.at) {
		name, value, valued := strings.Cut(flag, "=")
		name = strings.TrimSpace(name)
		if slices.Contains(p.Inputs, name) {
			return p, usagef("%s is given twice in --over and --at", name)
		}
		p.Inputs = append(p.Inputs, name)
		switch held := i >= len(f.over); {
		case held && !valued:
			return p, usagef("--at %s: write NAME=VALUE", flag)
		case held:
			p.At[name] = value
		case !valued && f.from != "": // it only names a column
		case !readOver(&p, name, value):
			return p, usagef("--over %s: write NAME=LOW:HIGH, perhaps with :STEP or :log, or NAME=A,B,C", flag)
		}
	}
	for _, flag := range f.sums {
		if flag == "none" {
			p.FreeShares = true
			continue
		}
		inputs, relation, text := cutRelation(flag)
		total, err := cell.ParseNumber(text, "")
		if err != nil {
			return p, usagef("--sum %s: write NAME,NAME=TOTAL, or with <= or >= in quotes", flag)
		}
		p.Sums = append(p.Sums, kernfit.Sum{Inputs: list(inputs), Total: total, Relation: relation})
	}
	return p, nil
}

// list splits text at its commas.
func list(text string) []string {
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// readOver adds one input's range or levels to a plan, and reports whether the text was either.
func readOver(p *kernfit.Plan, name, text string) bool {
	separator := ":"
	if strings.Contains(text, "..") {
		separator = ".."
	}
	// A comma within a range is a decimal mark. Levels such as 1:2,1:3 have a colon in every item.
	items, parts := list(text), strings.Split(text, separator)
	plain := func(item string) bool { return !strings.Contains(item, separator) }
	if len(items) > 1 && (len(parts) == 1 || !slices.ContainsFunc(items, plain)) {
		for _, item := range items {
			p.Levels[name] = append(p.Levels[name], item)
		}
		return !slices.Contains(items, "")
	}
	if len(parts) < 2 || len(parts) > 4 || (parts[0] == "") != (parts[1] == "") {
		return false
	}
	if parts[0] != "" {
		p.Over[name] = [2]any{parts[0], parts[1]}
	}
	for _, word := range parts[2:] {
		if word == "log" || word == "linear" {
			p.Log[name] = word == "log"
			continue
		}
		step, err := cell.ParseNumber(word, "")
		if _, twice := p.Steps[name]; err != nil || twice {
			return false
		}
		p.Steps[name] = step
	}
	return true
}

// cutRelation splits text at its last =, <=, >=, < or >. With none, the value is empty.
func cutRelation(text string) (subject string, relation kernfit.Relation, value string) {
	at := strings.LastIndexAny(text, "=<>")
	if at < 0 {
		return text, kernfit.Equal, ""
	}
	subject, value = strings.TrimSuffix(text[:at+1], "="), text[at+1:]
	if rest, ok := strings.CutSuffix(subject, "<"); ok {
		subject, relation = rest, kernfit.AtMost
	} else if rest, ok := strings.CutSuffix(subject, ">"); ok {
		subject, relation = rest, kernfit.AtLeast
	}
	return strings.TrimSpace(subject), relation, strings.TrimSpace(value)
}

// candidates reads the table of --from, if there is one. Its inputs are read as their fields say, and its other
// columns as they are written. With no inputs, every column's kind is inferred.
func (f *allowedFlags) candidates(ctx context.Context, inputs []kernfit.Field) (t *kernfit.Table, err error) {
	if f.from == "" {
		return nil, nil
	}
	var inputNames []string
	for _, in := range inputs {
		inputNames = append(inputNames, in.Name)
	}
	passes := func(heading string) bool { return inputs != nil && names.Index(heading, inputNames) < 0 }
	err = withCandidates(ctx, f.from, f.reading, func(data *source.Source) error {
		var fields []kernfit.Field
		for _, heading := range data.Headings() {
			field := kernfit.Field{Name: heading}
			if passes(heading) {
				field.Kind, field.Format = kernfit.Categorical, table.Verbatim
			} else if inputs != nil {
				field = inputs[names.Index(heading, inputNames)]
			}
			fields = append(fields, field)
		}
		t = &kernfit.Table{Name: data.Name()}
		for batch, err := range data.Batches(ctx, fields) {
			if err != nil {
				return err
			}
			if appendRows(t, batch); t.Len() > plan.MostCandidates {
				break // the library refuses so many
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(t.Columns); i++ {
		if passes(t.Columns[i].Name) {
			restoreNumbers(&t.Columns[i])
		}
	}
	return t, err
}

func appendRows(t, batch *kernfit.Table) {
	if t.Columns == nil {
		t.Columns = make([]kernfit.Column, len(batch.Columns))
	}
	for i, more := range batch.Columns {
		c := t.Columns[i]
		more.Numbers, more.Labels = append(c.Numbers, more.Numbers...), append(c.Labels, more.Labels...)
		more.Times = append(c.Times, more.Times...)
		t.Columns[i] = more
	}
	t.Lines = append(t.Lines, batch.Lines...)
}

// restoreNumbers turns a column of text into numbers where that loses nothing, so that a workbook gets numbers.
func restoreNumbers(c *kernfit.Column) {
	numbers := slices.Repeat([]float64{math.NaN()}, len(c.Labels))
	for i, label := range c.Labels {
		if label == "" {
			continue
		}
		v, err := strconv.ParseFloat(label, 64)
		_, decimals, _ := strings.Cut(label, ".")
		if err != nil || !(math.Abs(v) < 1e15) || strconv.FormatFloat(v, 'f', len(decimals), 64) != label {
			return
		}
		numbers[i] = v
	}
	c.Numbers, c.Labels = numbers, nil
}

// tell writes what a design assumed, with how to lift that, and then its notes. It returns the same lines.
func (a *app) tell(d *kernfit.Runs) []string {
	lines := []string{}
	for _, assumption := range d.Assumptions {
		lift := map[kernfit.Habit]string{
			kernfit.WholeNumbers: "--over " + assumption.Inputs[0] + "=LOW:HIGH:0",
			kernfit.LogScale:     "--over " + assumption.Inputs[0] + "=LOW:HIGH:linear",
			kernfit.Shares:       "--sum none",
		}[assumption.Habit]
		lines = append(lines, assumption.String()+"; to lift that, use "+lift)
	}
	lines = append(lines, d.Notes...)
	for _, line := range lines {
		a.warn("%s", line)
	}
	return lines
}
