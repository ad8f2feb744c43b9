package plan

// These keep the cost of fitting and predicting linear in the number of targets.
const (
	// MostTriedTargets is how many others a target tries to follow.
	MostTriedTargets = 3
	// MostFollowedPredictions bounds the chain behind a target that is followed: itself, and all that it follows.
	MostFollowedPredictions = 4
)
