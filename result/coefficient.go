package result

// Coefficient is what the data say of a formula's parameter, or of the factor on a term of the trend.
type Coefficient struct {
	Value float64 `json:"value"`
	// SD is nil where the data do not tell the number apart from others, or where a bound holds it.
	SD *float64 `json:"sd"`
}
