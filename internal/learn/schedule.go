package learn

import "math"

// stage is one size of sample.
type stage struct {
	block, blocks int // at most so many compact blocks of this size
	whole         int // up to this many observations are taken as one block
	steps         int
	tolerance     float64
	// pace is the evidence per observation and step that earns further steps. A gain of 0.01 is about 1% of the error.
	pace float64
	// After the stage, so many candidates go on, if within margin of the best.
	survivors int
	margin    float64
	// sharpens says that the noise is also tried as fine detail. If quiet is not 0, only a noise is tried
	// that has fallen below that share of its start.
	sharpens bool
	quiet    float64
	// decides says that the stage settles what the model is made of. The first does if it has all the observations.
	decides bool
}

// schedule is how long to search.
type schedule struct {
	// starts holds factors on the lengths and on the noise.
	starts [][2]float64
	stages [3]stage
	// polished is the most observations at which the last digits are cheap enough to be worth having.
	polished int
	// again is for going on, once the observations have changed a little.
	again stage
}

const mostSteps = 150

// allStarts has lengths long and short, and noise high and low.
var allStarts = [][2]float64{{1, 1}, {0.3, 0.01}, {1, 0.001}, {0.1, 1}, {3, 4}, {0.02, 0.1}}

func (c *Candidate) schedule() schedule {
	if c.Rich {
		return brisk(c.Problem.Len(), len(c.Free))
	}
	return thorough(c.Problem.Len())
}

// thorough is for a kernel that was asked for by name, whose numbers are wanted for their own sake.
func thorough(n int) schedule {
	s := schedule{starts: allStarts, polished: 1000, stages: [3]stage{
		{block: 168, blocks: 1, whole: 300, steps: mostSteps, tolerance: 0.02, survivors: 4, margin: 30},
		{block: 384, blocks: 5, whole: 800, steps: mostSteps, tolerance: 0.03, survivors: 3, margin: 15, decides: true},
		{block: 1200, blocks: 10, whole: 3200, steps: mostSteps, tolerance: 0.25, survivors: 1},
	}}
	s.stages[0].sharpens, s.stages[1].sharpens = true, true
	if n > s.stages[2].whole { // a small share of the rows is a poor judge, and costs little beside the solve to come
		s.stages[0].survivors, s.stages[0].margin, s.stages[1].margin = 6, 600, 300
	}
	s.again = s.stages[2]
	s.again.tolerance = 0.01
	return s
}

// brisk is for the default. It stops once what is left to gain would not show in a prediction.
func brisk(n, numbers int) schedule {
	// Each number gains half a nat by chance alone, so the last gains mean little among many.
	loose := min(math.Pow(float64(numbers)/40, 2), 1)
	s := schedule{starts: allStarts[:2], polished: 100, stages: [3]stage{
		{block: 144, blocks: 1, whole: 200, steps: 25, tolerance: 0.3 * loose, pace: 0.004, survivors: 1},
		{block: 288, blocks: 3, whole: 500, steps: 25, tolerance: 0.4 * loose, pace: 0.001, survivors: 1},
		{block: 600, blocks: 5, whole: 1200, steps: 16, tolerance: 1.5 * loose, pace: 0.0003, survivors: 1},
	}}
	if n <= s.polished {
		s.starts, s.stages[0].steps, s.stages[0].tolerance = allStarts, mostSteps, 0.02
	}
	s.stages[1].decides = true
	last := &s.stages[2]
	if n <= s.stages[1].whole {
		last = &s.stages[1]
	}
	last.sharpens, last.quiet = n > s.polished && n <= s.stages[2].whole, 0.05
	if n > 5000 { // a small share of the rows is a poor judge, and costs little beside the solve to come
		s.stages[1].decides, s.stages[1].blocks = false, 5
		s.stages[2] = stage{block: 700, blocks: 9, steps: 15, tolerance: 0.5, pace: 0.0003, survivors: 1, decides: true}
	}
	s.stages[0].sharpens = n <= s.polished
	s.again = s.stages[2]
	s.again.steps, s.again.tolerance = 8, min(max(float64(n)/2000, 0.03), 0.6)
	return s
}
