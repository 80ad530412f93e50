// Package boundaries_test guards the rules on which package may import which.
package boundaries_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root, module = "../..", "github.com/wormplan/wormplan/"

// A graph maps each package's folder to its imports from outside the standard library.
type graph map[string][]string

// readImports parses the sources, so that it sees the files of every build tag.
func readImports(t *testing.T, withTests bool) graph {
	imports := graph{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.Contains(name, "testdata/") || !withTests && strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if startsWithHost(imported) {
				imports[path.Dir(name)] = append(imports[path.Dir(name)], strings.TrimPrefix(imported, module))
			}
		}
		return nil
	}))
	require.Contains(t, imports["problem"], "wormhole")
	return imports
}

// reach returns the packages that start depends on, each with a chain of imports that leads to it.
func (g graph) reach(start string) map[string]string {
	chains := map[string]string{start: start}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g[queue[0]] {
			if chains[next] == "" {
				chains[next] = chains[queue[0]] + " -> " + next
				queue = append(queue, next)
			}
		}
	}
	return chains
}

func within(pkg string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") })
}

func TestCheckersAndExportShareNoCodeWithTheSearch(t *testing.T) {
	imports := readImports(t, false)
	for pkg := range imports {
		if within(pkg, "schedule", "pattern", "topology", "wormhole", "problem", "bound", "export") {
			for reached, chain := range imports.reach(pkg) {
				assert.False(t, within(reached, "genome", "fitness", "search"), chain)
			}
		}
	}
}

func TestOnlyTheSearchAndItsRivalsImportEaopt(t *testing.T) {
	for pkg, imported := range readImports(t, true) {
		if !within(pkg, "search", "experiments") {
			assert.NotContains(t, imported, "github.com/MaxHalford/eaopt", pkg)
		}
	}
}

// Tests count, because "go mod tidy" fetches what the tests of imported packages need.
func TestTheRuntimeNeedsNoOtherModule(t *testing.T) {
	imports := readImports(t, false)
	for pkg, imported := range readImports(t, true) {
		if !within(pkg, "collective", "schedule", "pattern") {
			continue
		}
		for _, direct := range imports[pkg] {
			// A package such as transporttest serves tests, and is held to their rule below.
			assert.True(t, strings.HasSuffix(pkg, "test") || within(direct, "collective", "schedule", "pattern"), "%s -> %s", pkg, direct)
		}
		for _, direct := range slices.Compact(slices.Sorted(slices.Values(imported))) {
			for reached, chain := range imports.reach(direct) {
				assert.False(t, startsWithHost(reached), "%s or its tests -> %s", pkg, chain)
			}
		}
	}
}

// startsWithHost tells another module's package from our folders and the standard library.
func startsWithHost(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	return strings.Contains(first, ".")
}
