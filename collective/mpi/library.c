//go:build mpi

// The loop that times the MPI library's own operations is in C, so that the
// library is not charged for cgo. It matches the loop of package bench.

#include "shim.h"
#include <string.h>

#define ALL MPI_COMM_WORLD
#define TIME_COLLECTIVE(name, call)                  \
	if (strcmp(operation, name) == 0) {              \
		for (int i = 0; i < iterations; i++) {       \
			MPI_Barrier(ALL);                        \
			double began = MPI_Wtime();              \
			call;                                    \
			seconds += MPI_Wtime() - began;          \
		}                                            \
		return seconds;                              \
	}

double time_library(const char *operation, double *send, double *recv, int n, int root, int iterations) {
	double seconds = 0;
	TIME_COLLECTIVE("barrier", MPI_Barrier(ALL))
	TIME_COLLECTIVE("broadcast", MPI_Bcast(recv, n, MPI_DOUBLE, root, ALL))
	TIME_COLLECTIVE("scatter", MPI_Scatter(send, n, MPI_DOUBLE, recv, n, MPI_DOUBLE, root, ALL))
	TIME_COLLECTIVE("gather", MPI_Gather(send, n, MPI_DOUBLE, recv, n, MPI_DOUBLE, root, ALL))
	TIME_COLLECTIVE("allgather", MPI_Allgather(send, n, MPI_DOUBLE, recv, n, MPI_DOUBLE, ALL))
	TIME_COLLECTIVE("alltoall", MPI_Alltoall(send, n, MPI_DOUBLE, recv, n, MPI_DOUBLE, ALL))
	TIME_COLLECTIVE("reduce", MPI_Reduce(send, recv, n, MPI_DOUBLE, MPI_SUM, root, ALL))
	TIME_COLLECTIVE("reduce-scatter", MPI_Reduce_scatter_block(send, recv, n, MPI_DOUBLE, MPI_SUM, ALL))
	TIME_COLLECTIVE("allreduce", MPI_Allreduce(send, recv, n, MPI_DOUBLE, MPI_SUM, ALL))
	TIME_COLLECTIVE("scan", MPI_Scan(send, recv, n, MPI_DOUBLE, MPI_SUM, ALL))

	int rank, size, ring = strcmp(operation, "sendrecv") == 0;
	MPI_Comm_rank(ALL, &rank);
	MPI_Comm_size(ALL, &size);
	MPI_Barrier(ALL);
	double began = MPI_Wtime();
	for (int i = 0; i < iterations; i++) {
		if (ring) {
			MPI_Sendrecv(send, n, MPI_DOUBLE, (rank + 1) % size, 0, recv, n, MPI_DOUBLE, (rank + size - 1) % size, 0, ALL, MPI_STATUS_IGNORE);
		} else if (rank == 0) {
			MPI_Send(send, n, MPI_DOUBLE, 1, 0, ALL);
			MPI_Recv(recv, n, MPI_DOUBLE, 1, 0, ALL, MPI_STATUS_IGNORE);
		} else if (rank == 1) {
			MPI_Recv(recv, n, MPI_DOUBLE, 0, 0, ALL, MPI_STATUS_IGNORE);
			MPI_Send(send, n, MPI_DOUBLE, 0, 0, ALL);
		}
	}
	return MPI_Wtime() - began;
}
