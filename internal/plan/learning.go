package plan

// The sizes at which learning changes its way.
const (
	// SiteRows is the sample on which sites are iterated and the noise's weights are tried.
	// Its factor takes milliseconds.
	SiteRows = 1500
	// Draws is the number of hyperparameters that stand for their doubt. Each costs a prediction's time.
	Draws = 16
	// Draws are taken up to DrawnRows, plus DrawnRowsPerInput for each input, and never
	// past MostDrawnRows. Beyond that the best hyperparameters serve as well.
	DrawnRows, DrawnRowsPerInput, MostDrawnRows = 24, 6, 72
)
