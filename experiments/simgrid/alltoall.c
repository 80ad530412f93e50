/* Times one alltoall at each size in bytes on the command line, and checks its result.
 * With -DPLAN it calls the exported plan, and otherwise the library's own. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLAN
#include "plan.c"
#define alltoall(send, recv, count) plan_run(send, recv, count, MPI_INT, MPI_COMM_WORLD)
#else
#define alltoall(send, recv, count) MPI_Alltoall(send, count, MPI_INT, recv, count, MPI_INT, MPI_COMM_WORLD)
#endif

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int arg = 1; arg < argc; arg++) {
        int count = atoi(argv[arg]) / (int)sizeof(int);
        int *send = malloc(sizeof(int) * count * ranks), *recv = calloc(count * ranks, sizeof(int));
        for (int i = 0; i < count * ranks; i++)
            send[i] = 1 + rank * ranks + i / count;
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = -MPI_Wtime();
        int wrong = alltoall(send, recv, count) != MPI_SUCCESS;
        seconds += MPI_Wtime();
        for (int i = 0; i < count * ranks; i++)
            wrong |= recv[i] != 1 + i / count * ranks + rank;
        if (wrong)
            MPI_Abort(MPI_COMM_WORLD, 1);
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%.3f\n", 1e6 * seconds);
        free(send), free(recv);
    }
    return MPI_Finalize();
}
