package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/wormplan/wormplan"

// A toolRun runs programs until one fails. Its tool is a fresh build of wormplan.
type toolRun struct {
	ctx        context.Context
	env        Env
	work, tool string
	err        error
}

func newToolRun(ctx context.Context, env Env, buildTags ...string) *toolRun {
	r := &toolRun{ctx: ctx, env: env}
	if r.work, r.err = filepath.Abs(env.Work); r.err == nil {
		r.err = os.MkdirAll(r.work, 0o755)
	}
	r.tool = filepath.Join(r.work, "wormplan")
	r.output(exec.CommandContext(ctx, "go", "build", "-tags", strings.Join(buildTags, ","), "-o", r.tool, module+"/cmd/wormplan"))
	return r
}

func (r *toolRun) output(cmd *exec.Cmd) (text []byte) {
	if r.err == nil {
		cmd.Stderr = r.env.Log
		if text, r.err = cmd.Output(); r.err != nil {
			r.err = fmt.Errorf("%v: %w", cmd, r.err)
		}
	}
	return text
}
