package plan

// The sizes of the checks that leave out more than one row at a time.
const (
	// MostHeldWhole is the observations that can all be left out in groups for less than their learning costs.
	MostHeldWhole = 2000
	// FewGroups is the most groups at which learning overfits them however many rows each has,
	// and MostRelearned the most observations at which it is then still cross-validated.
	FewGroups, MostRelearned = 60, 600
	// FewRowsPerNumber is the most for each learned number at which it overfits them by about 5%.
	FewRowsPerNumber = 5
	// LeastFolds is the fewest groups that a sample of them may have.
	LeastFolds = 30
	// MostGroupedRows bounds the search for subjects and clusters.
	MostGroupedRows = 20_000
	// Probes is the number of points between the rows whose distances to them are measured.
	Probes = 128
	// MostNeighborhoods gives an error to about 5%.
	MostNeighborhoods = 300
	// MostInNeighborhood bounds the cubic cost of leaving one out.
	MostInNeighborhood = 150
	// MostSteps is the furthest that a forecast is checked: a month of days.
	MostSteps = 30
	// ForecastRows bounds the latest rows of a series that forecasts are checked on.
	ForecastRows = 1000
	// ScreenedRows is the most rows that are all fitted again to try a suspect. More are sampled.
	ScreenedRows = 2000
	// MostStrayRows bounds the strays that a model keeps.
	MostStrayRows = 100
)

// MostLeftOut is the number of a fit's n observations that are left out in groups, at n^2 operations each.
func MostLeftOut(n int) int {
	const whole = MostHeldWhole
	return int(max(whole/2, float64(whole*whole*whole)/float64(n)/float64(n)))
}
