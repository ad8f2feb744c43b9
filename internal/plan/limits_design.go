package plan

// The limits on planning experiments.
const (
	// MostDesignRuns and MostDesignInputs keep a first design to some seconds.
	MostDesignRuns, MostDesignInputs = 10_000, 1000
	// MostSuggestions bounds a batch or a front, each of whose rows takes a search of its own.
	MostSuggestions = 100
	// MostAims is where the boxes around a front, whose number grows as a power of the aims, stop describing it.
	MostAims = 6
	// MostCandidates bounds a list of candidates, which is held whole and predicted at for each suggestion.
	MostCandidates = 1_000_000
)
