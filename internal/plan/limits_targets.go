package plan

// MostTriedTargets is how many others a target tries to follow. It keeps the cost linear in the number of targets.
const MostTriedTargets = 3
