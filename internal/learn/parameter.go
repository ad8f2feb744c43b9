package learn

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// Role says how the starts vary a parameter.
type Role int

// The roles.
const (
	Other Role = iota
	Length
	Noise
	Variance
	Angle // in radians
)

// Parameter is a number to learn.
type Parameter struct {
	Name string
	// Slots lists the places among a candidate's Values that take this one's value.
	Slots []int
	// Linear says that the search is on the number itself, where otherwise it is on
	// the logarithm. Only a Link's numbers can be linear.
	Linear          bool
	Role            Role
	Start, Min, Max float64
	Stays           bool    // at Start in every start
	Stiffness       float64 // the curvature to expect, if it is far above 1
	Prior           Prior
	// Part, if not empty, names the optional part that it belongs to. With that turned off, its value is Off.
	Part string
	Off  float64
}

// Prior is a normal prior on the search's scale. The zero Prior is flat.
type Prior struct {
	// SD is that of the parameter about its center, which lies Offset from its start.
	SD, Offset float64
	// Group, if not empty, ties parameters together: each has that scale about the group's mean departure
	// from the centers, with Student's tails so that a few may stand out. That mean has GroupSD about 0.
	Group   string
	GroupSD float64
	// Freedom is that of those tails, if it is not 12.
	Freedom float64
	// Power multiplies the density by that power of the parameter, which keeps it off zero unless the data insist.
	Power float64
}

func (p Parameter) toSearch(value float64) float64 {
	if p.Linear {
		return value
	}
	return math.Log(value)
}

func (p Parameter) fromSearch(x float64) float64 {
	if p.Linear {
		return x
	}
	return math.Exp(x)
}

// Link makes the observations themselves depend on some numbers, as a warp does.
type Link struct {
	// Values are those under which the candidate's problem was stated.
	Values []float64
	// Apply restates some of its observations under other values. It returns nil where there are none such.
	Apply func(p *problem.Problem, values []float64) *Linked
}

// Linked is observations under a Link.
type Linked struct {
	*problem.Problem
	// LogJacobian is what the evidence gains by the change of variables.
	LogJacobian float64
	// Pullback adds to gradient the derivative of the log evidence by each of the
	// link's values. It turns the sensitivity into that of the problem before the link.
	Pullback func(gradient []float64, s Sensitivity)
}

// Sensitivity is the derivative of the log evidence by the observations' values,
// and, if the candidate has MovesPoints, by their coordinates.
type Sensitivity struct {
	Values []float64
	Points kernel.Points
}

// Values lists the kernel's parameters, the levels of noise, and then those of each link.
func (c *Candidate) Values() []float64 {
	values := c.Problem.Parameters()
	for _, link := range c.Links {
		values = append(values, link.Values...)
	}
	return values
}

// valuesAt returns the Values at a point of the search.
func (c *Candidate) valuesAt(x []float64) []float64 {
	values := c.Values()
	for i, free := range c.Free {
		for _, slot := range free.Slots {
			if values[slot] = free.fromSearch(x[i]); c.off[free.Part] {
				values[slot] = free.Off
			}
		}
	}
	return values
}

// apply states some of the candidate's observations under all its values. It also returns each link's step.
func (c *Candidate) apply(p *problem.Problem, values []float64) (*problem.Problem, []*Linked) {
	own := len(p.Parameters())
	p, values = p.With(values[:own]), values[own:]
	steps := make([]*Linked, len(c.Links))
	for k, link := range c.Links {
		if steps[k] = link.Apply(p, values[:len(link.Values)]); steps[k] == nil {
			return nil, nil
		}
		p, values = steps[k].Problem, values[len(link.Values):]
	}
	return p, steps
}

// prior is minus the log prior. It adds its derivative to a gradient that is not nil.
func (c *Candidate) prior(x, gradient []float64) (cost float64) {
	if gradient == nil {
		gradient = make([]float64, len(x))
	}
	departures, groups, order := make([]float64, len(x)), map[string][]int{}, []string{}
	for i, free := range c.Free {
		prior := free.Prior
		departures[i] = x[i] - free.toSearch(free.Start) - prior.Offset
		if c.off[free.Part] {
			continue
		}
		cost -= prior.Power * departures[i]
		gradient[i] -= prior.Power
		if prior.Group != "" {
			if groups[prior.Group] == nil {
				order = append(order, prior.Group)
			}
			groups[prior.Group] = append(groups[prior.Group], i)
		} else if prior.SD > 0 {
			cost += departures[i] * departures[i] / (2 * prior.SD * prior.SD)
			gradient[i] += departures[i] / (prior.SD * prior.SD)
		}
	}
	for _, group := range order {
		members := groups[group]
		prior, count, own := c.Free[members[0]].Prior, float64(len(members)), problem.Pick(departures, members)
		mean, within, between := floats.Sum(own)/count, prior.SD*prior.SD, prior.GroupSD*prior.GroupSD
		floats.AddConst(-mean, own)
		freedom := cmp.Or(prior.Freedom, 12)
		for k, d := range own {
			cost += (freedom + 1) / 2 * math.Log1p(d*d/(freedom*within))
			own[k] = (freedom + 1) * d / (freedom*within + d*d)
		}
		pull := floats.Sum(own) / count
		for k, i := range members {
			gradient[i] += own[k] - pull + mean/(between*count)
		}
		cost += mean * mean / (2 * between)
	}
	return cost
}
