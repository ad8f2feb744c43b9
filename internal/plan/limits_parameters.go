package plan

// The limits on a formula's parameters.
const (
	// MostParameters bounds the terms that they add to the trend.
	MostParameters = 100
	// ParameterStarts is how many places the search begins from, since a formula's scales are not known.
	ParameterStarts = 80
	// StartRows is the sample on which those starts are compared.
	StartRows = 200
	// ParameterRows is the sample on which the formula is fitted. All the rows then correct it, to first order.
	ParameterRows = 2000
)
