package export

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/mpirun"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// compileC builds files in a new folder, as strictly as users may, and returns the program.
func compileC(t *testing.T, compiler string, files map[string]string, args ...string) string {
	t.Helper()
	needProgram(t, compiler)
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	cmd := exec.Command(compiler, append([]string{"-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-o", "program"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "program")
}

func mustExport(t *testing.T, plan *schedule.Plan, format string, o Options) string {
	t.Helper()
	text, err := exportText(t, plan, format, o)
	require.NoError(t, err)
	return text
}

// printAsCSV is a C function that rewrites the header with the prefix "X" in the CSV form.
const printAsCSV = `#include "X.h"
static void print_X(void) {
    puts("step,origin,target,chunk,op,path");
    for (unsigned step = 0; step != X_STEPS; step++)
        for (uint32_t i = X_first[step]; i < X_first[step + 1]; i++) {
            const X_transfer *t = &X_transfers[i];
            int origin = t->origin, target = t->target;
            printf("%u,", step);
            printf(origin == X_NONE ? "," : "%d,", origin);
            printf(target == X_NONE ? "," : "%d,", target);
            printf("%d,%s,%d", t->chunk, t->op == X_REDUCE ? "reduce" : "copy", X_nodes[t->from]);
            for (int hop = 1; hop < t->hops; hop++)
                printf(" %d", X_paths[t->path + hop]);
            printf(" %d\n", X_nodes[t->to]);
        }
}
`

func TestCHeadersHoldTheirPlans(t *testing.T) {
	files, source, calls, want := map[string]string{}, "#include <stdio.h>\n", "", ""
	for i, request := range []problem.Request{
		{Network: "mesh:4x5", Collective: "alltoall"},
		{Network: "ring:300", Collective: "allreduce", Chunks: 2, Ranks: []string{"299,7,150"}},
		{Network: "ring:4", Collective: "gather", Switching: schedule.TDM},
		{Network: "mesh:1", Collective: "broadcast"},
	} {
		name, plan := fmt.Sprint("P", i), randomPlan(t, request, 1)
		files[name+".h"] = mustExport(t, plan, "c", Options{Path: name + ".h"})
		source, calls = source+strings.ReplaceAll(printAsCSV, "X", name), calls+"print_"+name+"();"
		want += mustExport(t, plan, "csv", Options{})
	}
	files["main.c"] = source + "int main(void) {" + calls + "return 0; }\n"
	got, err := exec.Command(compileC(t, "cc", files, "main.c")).Output()
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

func TestCTypesAreJustWideEnough(t *testing.T) {
	for want, values := range map[string][]int{
		"uint8_t": {255}, "uint16_t": {256}, "uint32_t": {65536}, "int8_t": {-1, 127}, "int16_t": {-1, 128}, "int32_t": {-1, 65535},
	} {
		var table cTable
		for _, value := range values {
			table.add(value)
		}
		got, err := table.Type(0)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := (&cTable{most: [8]int{1 << 32}}).Type(0)
	require.ErrorContains(t, err, "does not fit")
}

func TestCPrefix(t *testing.T) {
	for path, want := range map[string]string{"": "plan", "a/my-plan.h": "my_plan", "8x8.c": "plan_8x8", "mpi.c": "plan_mpi"} {
		require.Equal(t, want, cPrefix(Options{Path: path}))
	}
	require.ErrorContains(t, cAccepts(nil, Options{Symbol: "a b"}), "cannot prefix")
}

func runMPI(t *testing.T, ranks int, program ...string) (string, error) {
	needProgram(t, "mpirun")
	output, err := mpirun.Command(t.Context(), ranks, program...).CombinedOutput()
	return string(output), err
}

// Starting MPI takes longer than any test, so the self-tests of all plans are
// linked into one program, which starts MPI for them.
func TestMPISelfTestsPass(t *testing.T) {
	const ranks = 5
	files, args := map[string]string{}, []string{"-O1", "-DWORMPLAN_SELF_TEST", "main.c"}
	var declarations, calls string
	add := func(plan *schedule.Plan, preamble string) {
		name := fmt.Sprint("p", len(files))
		files[name+".c"] = "#include <mpi.h>\n#define MPI_Init(a, b) (void)0\n#define MPI_Finalize() (void)0\n#define main " + name + "\n" +
			preamble + mustExport(t, plan, "mpi", Options{Symbol: name})
		args, declarations, calls = append(args, name+".c"), declarations+"int "+name+"(int, char **);\n", calls+name+"(argc, argv);\n"
	}
	for _, request := range everyCollective(problem.Request{Network: "ring:5", Chunks: 2}) {
		p, err := request.Build()
		require.NoError(t, err)
		recipe := randomplan.Recipe{Collective: p.Pattern.Collective, Ranks: ranks, Switching: schedule.StoreForward, Shuffled: true}
		preamble := ""
		if recipe.Kind == schedule.Barrier || recipe.Kind == schedule.Allreduce {
			preamble = "#define WORMPLAN_FREE_RUNNING\n" // or MPI's barrier would do the plan's job
		}
		add(randomplan.New(recipe), preamble)
	}
	add(randomPlan(t, problem.Request{Network: "ring:5", Collective: "alltoall", Switching: schedule.TDM}, 1), "")
	plans := len(files)
	files["main.c"] = "#include <mpi.h>\n" + declarations + "int main(int argc, char **argv) {\nMPI_Init(&argc, &argv);\n" + calls + "return MPI_Finalize();\n}\n"
	output, err := runMPI(t, ranks, compileC(t, "mpicc", files, args...))
	require.NoError(t, err, output)
	require.Equal(t, plans, strings.Count(output, "PASS"), output)
}

func TestMPISelfTestTimesAndFails(t *testing.T) {
	source := mustExport(t, randomplan.Of(schedule.Allgather, 2), "mpi", Options{})
	build := func(source string) string {
		return compileC(t, "mpicc", map[string]string{"plan.c": source}, "-DWORMPLAN_SELF_TEST", "plan.c")
	}
	output, err := runMPI(t, 2, build(source), "64")
	require.NoError(t, err, output)
	require.Regexp(t, `PASS.*\n64 bytes [\d.]+ us`, output)
	output, err = runMPI(t, 2, build(strings.Replace(source, "me->own_send >= 0", "me->own_send > 0", 1)))
	require.Error(t, err)
	require.Contains(t, output, "FAIL")
}

// In orderedReduction the operator does not commute: rank i brings the digit i+1, so the result shows the order.
const orderedReduction = `#include <mpi.h>
#include <stdio.h>
#include "ordered.c"
#include "shuffled.c"
static void append_digits(void *left, void *right, int *n, MPI_Datatype *type) {
    int *a = left, *b = right, scale = 1;
    while (scale <= *b) scale *= 10;
    *b += *a * scale;
    (void)n, (void)type;
}
int main(void) {
    int rank, digit, result = 0;
    MPI_Op op;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(append_digits, 0, &op);
    digit = rank + 1;
    ordered_run(&digit, &result, 1, MPI_INT, op, MPI_COMM_WORLD);
    printf("%d %d\n", result, shuffled_run(&digit, &digit + 1, 0, MPI_INT, op, MPI_COMM_WORLD) == MPI_ERR_OP);
    return MPI_Finalize();
}
`

func TestMPIHonoursOrRefusesOrder(t *testing.T) {
	const ranks = 6
	files := map[string]string{"main.c": orderedReduction}
	for _, name := range []string{"ordered", "shuffled"} {
		recipe := randomplan.Recipe{Collective: schedule.Collective{Kind: schedule.Allreduce}, Ranks: ranks, Shuffled: name == "shuffled"}
		files[name+".c"] = mustExport(t, randomplan.New(recipe), "mpi", Options{Symbol: name})
	}
	output, err := runMPI(t, ranks, compileC(t, "mpicc", files, "main.c"))
	require.NoError(t, err, output)
	require.Equal(t, ranks, strings.Count(output, "123456 1"), output)
}
