package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/view"
)

const (
	mostInteractions = 5
	// strongShare of the prediction's variance makes an interaction worth naming, if it is also twice its own sd.
	strongShare = 0.05
)

// interactions lists the pairs of inputs that act strongly together, the strongest first.
func (s *study) interactions(ctx context.Context) ([]kernfit.Interaction, error) {
	if s.shares() == nil || s.Inputs[1].Share < strongShare/2 { // a pair can have no more than its weaker input
		return nil, nil
	}
	sensitivity, err := s.Model.Sobol(ctx, kernfit.Variation{}, s.options...)
	if _, isFlat := errors.AsType[*fault.DataError](err); isFlat {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	place := s.coordinates()
	return first(slices.DeleteFunc(sensitivity.Interactions, func(pair kernfit.Interaction) bool {
		a, b := s.Input(pair.Inputs[0]), s.Input(pair.Inputs[1])
		isPlace := place != nil && place.has(a) && place.has(b)
		return a == nil || b == nil || isPlace || pair.Share < max(strongShare, 2*pair.SD)
	}), mostInteractions), nil
}

func (p *plane) has(in *view.Input) bool { return in == p.x || in == p.y }

func describeInteraction(pair kernfit.Interaction) string {
	a, b := clip(mostNameLetters, pair.Inputs[0]), clip(mostNameLetters, pair.Inputs[1])
	return fmt.Sprintf("What %s does depends on %s. Together they make %s of the prediction's variation "+
		"that neither makes alone.", a, b, percent(pair.Share))
}
