package problem

// WithChunks returns the same problem with each message cut into another number of chunks.
func (p *Problem) WithChunks(chunks int) (*Problem, error) {
	collective := p.Pattern.Collective
	collective.Chunks = chunks
	return On(p.Net, p.Machine.Model, collective)
}
