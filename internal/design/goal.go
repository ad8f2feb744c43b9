package design

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/spec"
)

// wish is all that a goal wants of one target.
type wish struct {
	model       int
	aim         spec.Aim // 0 if it has none
	value       float64
	least, most float64
	limits      []spec.Limit
}

// wishes checks a goal, and gathers its aims and limits by target: the aims first, in their order.
func wishes(goal spec.Goal, targets []string) ([]*wish, error) {
	aims := goal.Aims
	if goal.Aim != 0 {
		aims = slices.Insert(slices.Clone(aims), 0, spec.Objective{Aim: goal.Aim, Value: goal.Value})
	}
	if err := checkSizes(goal, len(aims)); err != nil {
		return nil, err
	}
	list := wishList{targets: targets}
	for _, aim := range aims {
		if err := list.addAim(aim); err != nil {
			return nil, err
		}
	}
	for _, limit := range goal.Limits {
		if err := list.addLimit(limit); err != nil {
			return nil, err
		}
	}
	return list.wishes, nil
}

func checkSizes(goal spec.Goal, aims int) error {
	switch {
	case aims == 0 && len(goal.Limits) == 0:
		return fault.Argument("the goal needs an aim (Maximize, Minimize or Hit) or a limit")
	case aims > plan.MostAims:
		return fault.Argument("a goal has at most %d aims, and not %d; make some of them limits", plan.MostAims, aims)
	case goal.Explore < 0 || goal.Explore > plan.MostSuggestions:
		return fault.Argument("a batch has from 1 to %d experiments, and not %d", plan.MostSuggestions, goal.Explore)
	case goal.TradeOffs < 0 || goal.TradeOffs > plan.MostSuggestions:
		return fault.Argument("a front has from 1 to %d trade-offs, and not %d", plan.MostSuggestions, goal.TradeOffs)
	case goal.TradeOffs > 0 && (aims < 2 || goal.Explore > 0):
		return fault.Argument("a number of trade-offs needs several aims, and does not go with exploring")
	case goal.Chance != 0 && !(goal.Chance >= 0.5 && goal.Chance < 1):
		return fault.Argument("the chance of meeting a limit must be at least 0.5 and below 1, and not %g", goal.Chance)
	case goal.Chance != 0 && (len(goal.Limits) == 0 || goal.Explore > 0):
		return fault.Argument("a chance needs limits, and does not go with exploring, which weighs the chance itself")
	}
	return nil
}

type wishList struct {
	targets []string
	wishes  []*wish
}

// find returns the wish for a target, which it adds if there is none.
func (l *wishList) find(target string) (*wish, error) {
	m := names.Index(target, l.targets)
	switch {
	case target == "" && len(l.targets) == 1:
		m = 0
	case target == "":
		return nil, fault.Argument("the model has the targets %s, so each aim and limit must name one",
			prose.List(l.targets, prose.MostListed))
	case m < 0:
		return nil, fault.Column(target, "the model has no target %q; %s", target, names.Hint(target, l.targets))
	}
	if at := slices.IndexFunc(l.wishes, func(w *wish) bool { return w.model == m }); at >= 0 {
		return l.wishes[at], nil
	}
	l.wishes = append(l.wishes, &wish{model: m, least: math.Inf(-1), most: math.Inf(1)})
	return l.wishes[len(l.wishes)-1], nil
}

func (l *wishList) addAim(aim spec.Objective) error {
	w, err := l.find(aim.Target)
	switch {
	case err != nil:
		return err
	case aim.Aim < spec.Maximize || aim.Aim > spec.Hit:
		return fault.Argument("%s needs an aim: Maximize, Minimize or Hit", l.targets[w.model])
	case w.aim != 0:
		return fault.Argument("%s has two aims; choose one", l.targets[w.model])
	case aim.Aim == spec.Hit && !(math.Abs(aim.Value) <= plan.LargestNumber):
		return fault.Argument("the value to hit is %g, and must be a finite number within 1e100", aim.Value)
	}
	w.aim, w.value = aim.Aim, aim.Value
	return nil
}

func (l *wishList) addLimit(limit spec.Limit) error {
	w, err := l.find(limit.Target)
	if err != nil {
		return err
	}
	limit.Target = l.targets[w.model]
	switch {
	case !(math.Abs(limit.Value) <= plan.LargestNumber):
		return fault.Argument("the limit on %s is %g, and must be a finite number within 1e100",
			limit.Target, limit.Value)
	case limit.Relation == spec.AtLeast:
		w.least = max(w.least, limit.Value)
	case limit.Relation == spec.AtMost:
		w.most = min(w.most, limit.Value)
	default:
		return fault.Argument("a limit on %s must be at most or at least a value; to meet one, hit it", limit.Target)
	}
	if w.limits = append(w.limits, limit); w.least >= w.most {
		return fault.Argument("the limits %s leave no room between them", prose.List(w.limitTexts(), prose.MostListed))
	}
	return nil
}

var signs = map[spec.Aim]float64{spec.Maximize: 1, spec.Minimize: -1}

// sign is 1 to maximize, -1 to minimize, and otherwise 0.
func (w *wish) sign() float64 { return signs[w.aim] }

// merit says how well a result in the target's units serves the aim.
func (w *wish) merit(y float64) float64 { return acquire.Aim{Sign: w.sign(), Value: w.value}.Merit(y) }

func (w *wish) limitTexts() (texts []string) {
	for _, limit := range w.limits {
		texts = append(texts, limit.String())
	}
	return texts
}
