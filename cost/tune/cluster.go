package tune

// The search counts steps, so its plan may cross a slow link in many of them.
// A plan by cluster crosses as seldom as it can: each cluster reduces to a
// leader, the leaders exchange, and each leader broadcasts at home.

import (
	"context"
	"slices"
	"time"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/topology"
)

// A phase is a set of collectives that run side by side on a network.
type phase struct {
	net         *topology.Network
	collectives []schedule.Collective
}

// clusterPhases splits a broadcast, a reduce or an allreduce. fast is the
// network without its slow links. It returns nil if there is nothing to split.
func clusterPhases(p *problem.Problem, fast *topology.Network) []phase {
	whole := p.Pattern.Collective
	if fast == nil || len(whole.Receivers) > 0 {
		return nil
	}
	clusters := clustersOf(p, fast)
	if len(clusters) < 2 {
		return nil
	}
	atHome := func(kind schedule.Kind) phase {
		home := phase{net: fast}
		for _, nodes := range clusters {
			home.collectives = append(home.collectives, schedule.Collective{Kind: kind, Ranks: nodes, Root: leader(p, fast, nodes), Chunks: whole.Chunks})
		}
		return home
	}
	leaders := schedule.Collective{Kind: whole.Kind, Chunks: whole.Chunks}
	for _, nodes := range clusters {
		leaders.Ranks = append(leaders.Ranks, nodes[leader(p, fast, nodes)])
	}
	if whole.Kind.Rooted() {
		leaders.Root = slices.Index(leaders.Ranks, whole.Ranks[whole.Root])
	}
	across := phase{p.Net, []schedule.Collective{leaders}}
	return map[schedule.Kind][]phase{
		schedule.Broadcast: {across, atHome(schedule.Broadcast)},
		schedule.Reduce:    {atHome(schedule.Reduce), across},
		schedule.Allreduce: {atHome(schedule.Reduce), across, atHome(schedule.Broadcast)},
	}[whole.Kind]
}

// clustersOf groups the ranks' nodes by what they reach over fast links.
func clustersOf(p *problem.Problem, fast *topology.Network) (clusters [][]int) {
	for rest := slices.Clone(p.Pattern.Ranks); len(rest) > 0; {
		if len(clusters) == maxClusters {
			return nil
		}
		distance := fast.DistancesFrom(rest[0])
		near := func(node int) bool { return distance[node] != topology.Unreachable }
		clusters = append(clusters, slices.DeleteFunc(slices.Clone(rest), func(node int) bool { return !near(node) }))
		rest = slices.DeleteFunc(rest, near)
	}
	return clusters
}

// maxClusters limits the searches for one plan.
const maxClusters = 64

// leader returns the index of the root among nodes, or else of the first with a slow link, or else 0.
func leader(p *problem.Problem, fast *topology.Network, nodes []int) int {
	if i := slices.Index(nodes, p.Pattern.Ranks[p.Pattern.Root]); i >= 0 && p.Pattern.Kind.Rooted() {
		return i
	}
	return max(0, slices.IndexFunc(nodes, func(node int) bool { return len(fast.Out(node)) < len(p.Net.Out(node)) }))
}

// byCluster searches for each collective of each phase and joins the plans. It
// returns nil if the machine's rules forbid the result, as store-and-forward
// does where the leaders are not neighbours.
func byCluster(ctx context.Context, p *problem.Problem, phases []phase, o search.Options) []schedule.Step {
	searches := 0
	for _, ph := range phases {
		searches += len(ph.collectives)
	}
	if o.Time > 0 {
		o.Time = max(time.Millisecond, o.Time/time.Duration(searches))
	}
	// All three collectives have one flow, so only a message's chunk varies.
	flow := p.Pattern.Flows()[0]
	var steps []schedule.Step
	for _, ph := range phases {
		start := len(steps)
		for _, c := range ph.collectives {
			sub, err := problem.On(ph.net, p.Machine.Model, c)
			if err != nil {
				return nil
			}
			plan, err := search.Run(ctx, sub, o)
			if err != nil {
				return nil
			}
			for i, step := range plan.Steps {
				if start+i == len(steps) {
					steps = append(steps, nil)
				}
				for _, t := range step {
					t.Message = flow.Message(int(t.Chunk))
					steps[start+i] = append(steps[start+i], t)
				}
			}
		}
	}
	if p.Check(steps) != nil {
		return nil
	}
	return steps
}
