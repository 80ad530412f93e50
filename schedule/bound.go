package schedule

// A Bound says that no plan for the same problem has fewer than Steps steps.
type Bound struct {
	Steps int `json:"steps"`
	// Reason says why, in plain words.
	Reason string `json:"reason"`
}
