//go:build mpi

#include "shim.h"

MPI_Comm world(void) { return MPI_COMM_WORLD; }

int max_tag(void) {
	int *value, found;
	MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &found);
	return *value;
}

int64_t largest(MPI_Comm comm, int64_t value) {
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, comm);
	return value;
}

int post(MPI_Comm comm, const transfer *transfers, MPI_Request *requests, int started, int n, int first, int end, int polls) {
	for (int i = started; i < n; i++) {
		const transfer *t = &transfers[i];
		if (t->receives)
			MPI_Irecv((void *)t->data, t->length, MPI_BYTE, t->peer, t->tag, comm, &requests[i]);
		else
			MPI_Isend((void *)t->data, t->length, MPI_BYTE, t->peer, t->tag, comm, &requests[i]);
	}
	return poll_all(requests + first, end - first, polls);
}

int poll_all(MPI_Request *requests, int n, int polls) {
	for (int i = 0; i < n;) {
		int done;
		MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
		if (done)
			i++;
		else if (--polls <= 0)
			return 0;
	}
	return 1;
}

void cancel(MPI_Request *request) {
	if (*request != MPI_REQUEST_NULL)
		MPI_Cancel(request);
}

envelope look(MPI_Comm comm, int peer, int tag, int polls) {
	envelope e = {0};
	MPI_Status status;
	while (!e.found && polls-- > 0)
		MPI_Improbe(peer < 0 ? MPI_ANY_SOURCE : peer, tag < 0 ? MPI_ANY_TAG : tag, comm, &e.found, &e.message, &status);
	if (e.found) {
		e.peer = status.MPI_SOURCE;
		e.tag = status.MPI_TAG;
		MPI_Get_count(&status, MPI_BYTE, &e.length);
	}
	return e;
}

void take(envelope e, uintptr_t data) { MPI_Mrecv((void *)data, e.length, MPI_BYTE, &e.message, MPI_STATUS_IGNORE); }
