package result

// Outcome is what to expect when the inputs scatter.
type Outcome struct {
	// Prediction has one element. Its mean is the mean result, and its sd and interval say how well the model knows
	// that. Above and Below are the chances that a single result lies beyond a threshold.
	Prediction
	// Spread is the sd of a single result, from the inputs' scatter, the model's doubt and any noise together.
	Spread float64
	// Beyond is the chance that some input falls outside its training range by over a quarter of it.
	Beyond float64
}

// Sensitivity shares out the variance of the function, when the inputs scatter, among those inputs.
type Sensitivity struct {
	// Indices has the greatest total first.
	Indices []SobolIndex `json:"sobol"`
	// Interactions lists the pairs that clearly have a hundredth of the variance or more, the greatest first.
	Interactions []Interaction `json:"interactions"`
}

// SobolIndex is one input's share of the variance. Each sd covers the model's doubt and the error of integration.
type SobolIndex struct {
	Input string `json:"input"`
	// First is the share that it has alone, and Total adds all that it has with other inputs.
	First   float64 `json:"first"`
	FirstSD float64 `json:"first_sd"`
	Total   float64 `json:"total"`
	TotalSD float64 `json:"total_sd"`
}

// Interaction is the share of the variance that needs both of two inputs, with or without others.
type Interaction struct {
	Inputs [2]string `json:"inputs"`
	Share  float64   `json:"share"`
	SD     float64   `json:"sd"`
}
