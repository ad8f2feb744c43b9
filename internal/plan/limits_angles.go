package plan

// UnwoundRows is the number of rows on which a target of angles is unwrapped, at a cost
// of their square. Each further row takes the turn of the nearest of them.
const UnwoundRows = 600
