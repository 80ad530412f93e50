package problem

// WithChunks returns the same problem with each message cut into another number of chunks.
func (p *Problem) WithChunks(chunks int) (*Problem, error) {
	collective := p.Pattern.Collective
	collective.Chunks = chunks
	return On(p.Net, p.Machine.Model, collective)
}

// WithRanks returns the same problem with its ranks on other nodes.
func (p *Problem) WithRanks(nodes []int) (*Problem, error) {
	collective := p.Pattern.Collective
	collective.Ranks = nodes
	return On(p.Net, p.Machine.Model, collective)
}
