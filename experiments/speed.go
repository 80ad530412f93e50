package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

func init() {
	register(Suite{Name: "speed", Title: "Speed", Seconds: 5, Run: runSpeed})
}

// oddProblems mix shapes, sizes and rules, and include the slowest cases known.
var oddProblems = []problem.Request{
	{Network: "circulant:23,1,4", Collective: "alltoall"},
	{Network: "mesh:5x7", Collective: "allgather", Ports: 1},
	{Network: "torus:5x3x3", Collective: "alltoall", HalfDuplex: true},
	{Network: "mesh:11x13", Collective: "alltoall", Ranks: []string{"0-70"}},
	{Network: "leafspine:12,5,14", Collective: "alltoall"},
	{Network: "mesh:7x9", Collective: "broadcast", Chunks: 64},
	{Network: "torus:9x7", Collective: "allreduce", Chunks: 63},
	{Network: "circulant:401,1,20", Collective: "alltoall"},
	{Network: "mesh:31x29", Collective: "allgather"},
	{Network: "mesh:255x257", Collective: "broadcast"},
	{Network: "torus:31x33", Collective: "alltoall"},
	{Network: "torus:32x32", Collective: "alltoall"},
}

// planSizes are the networks whose alltoall plans the other commands are timed on.
var planSizes = []string{"spidergon:14", "mesh:15x13", "torus:27x23"}

// timedCommands name their inputs NETWORK and PLAN, and their outputs OUT.
var timedCommands = []string{
	"topo NETWORK", "bound NETWORK alltoall --time 1s", "verify PLAN", "run PLAN", "show PLAN --step 0", "simulate PLAN --size 64",
	"report PLAN -o OUT.html", "export PLAN -o OUT.go", "export PLAN -o OUT.csv", "export PLAN --to mpi -o OUT.c",
	"repair PLAN --fail-link 0:1 --time 1s -o OUT.json",
}

func runSpeed(ctx context.Context, env Env, page *Page) error {
	r := newToolRun(ctx, env)
	searches := NewTable("Problem", "Transfers", "Steps", "Bound", "Command, s", "Library, s")
	for _, request := range oddProblems {
		args := commandLine(request)
		found, seconds := r.search(args...)
		began := time.Now()
		p, err := request.Build()
		if err == nil {
			_, err = search.Run(ctx, p, search.Options{Time: env.Time})
		}
		if err := cmp.Or(r.err, err); err != nil {
			return err
		}
		searches.Add("`"+strings.Join(args, " ")+"`", found.Transfers, found.Steps, found.Bound, seconds, inSeconds(began))
	}
	page.Heading("Searches")
	page.Text("Wall time of `wormplan search --time %v`, start-up and writing the plan included, and of `search.Run`. Each ends early at its bound.", env.Time)
	page.Table(searches)

	commands := NewTable("Command")
	for _, command := range timedCommands {
		commands.Add("`" + command + "`")
	}
	for _, network := range planSizes {
		found, _ := r.search(network, "alltoall")
		commands.Header = append(commands.Header, fmt.Sprintf("%s, %d transfers", network, found.Transfers))
		names := strings.NewReplacer("NETWORK", network, "PLAN", "plan.json", "OUT", "out")
		for i, command := range timedCommands {
			_, seconds := r.timed(strings.Fields(names.Replace(command))...)
			commands.Rows[i] = append(commands.Rows[i], seconds)
		}
	}
	page.Heading("The other commands")
	page.Text("Wall seconds, on alltoall plans.")
	page.Table(commands)

	page.Heading("The inner loops")
	for _, b := range [][2]string{{"fitness", "Kernel"}, {"search", "Islands"}, {"wormhole/flit", "FlitHops"}} {
		lines := fmt.Sprintf("$ go test ./%s -run - -bench %s\n", b[0], b[1])
		for line := range strings.Lines(string(r.output(exec.CommandContext(ctx, "go", "test", module+"/"+b[0], "-run", "-", "-bench", b[1])))) {
			if strings.HasPrefix(line, "Benchmark") {
				lines += line
			}
		}
		page.Text("```text\n%s```", lines)
	}
	return r.err
}

// commandLine spells out the fields that oddProblems use.
func commandLine(r problem.Request) []string {
	args := []string{r.Network, r.Collective}
	add := func(set bool, flag string, value any) {
		if set {
			args = append(args, flag, fmt.Sprint(value))
		}
	}
	add(r.Ports > 0, "--ports", r.Ports)
	add(r.HalfDuplex, "--duplex", "half")
	add(r.Ranks != nil, "--ranks", strings.Join(r.Ranks, ","))
	add(r.Chunks > 0, "--chunks", r.Chunks)
	return args
}

type searchSummary struct{ Steps, Bound, Transfers int }

// search leaves its plan in plan.json.
func (r *toolRun) search(args ...string) (found searchSummary, seconds string) {
	text, seconds := r.timed(append([]string{"search", "--json", "--time", r.env.Time.String(), "-o", "plan.json"}, args...)...)
	if r.err == nil {
		r.err = json.Unmarshal(text, &found)
	}
	return found, seconds
}

func (r *toolRun) timed(args ...string) (text []byte, seconds string) {
	cmd := exec.CommandContext(r.ctx, r.tool, args...)
	cmd.Dir = r.work
	began := time.Now()
	return r.output(cmd), inSeconds(began)
}

func inSeconds(began time.Time) string { return fmt.Sprintf("%.3f", time.Since(began).Seconds()) }
