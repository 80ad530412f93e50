package genome

// Traits are the heritable settings of the local search.
type Traits struct {
	// Memory is how many conflicts, in 64ths for each cell, pass before histories fade.
	Memory int
	// Avoid is fitness.Weights.Avoid.
	Avoid int32
	// Wide is the share of moves, in 256ths, that look beyond the narrow corridor.
	Wide int
}

// DefaultTraits returns the traits that a population starts from.
func DefaultTraits() Traits {
	return Traits{Memory: Tune["memory"], Avoid: int32(Tune["avoid"]), Wide: Tune["wide"]}
}
