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

_Static_assert(sizeof(MPI_Request) <= sizeof(request), "a request is too small");

static MPI_Request *handle(request *r) { return (MPI_Request *)r; }

typedef struct {
	double seconds, began;
	int polls;
} patience;

// lasts counts a poll that found nothing. It reads the clock only now and then.
static int lasts(patience *p) {
	enum { stride = 16 };
	if (++p->polls % stride != 0)
		return p->seconds > 0;
	if (p->polls == stride)
		p->began = MPI_Wtime();
	return p->polls == stride || MPI_Wtime() - p->began < p->seconds;
}

int post(MPI_Comm comm, const transfer *transfers, request *requests, int started, int n, int first, int end, double seconds) {
	for (int i = started; i < n; i++) {
		const transfer *t = &transfers[i];
		if (t->receives)
			MPI_Irecv((void *)t->data, t->length, MPI_BYTE, t->peer, t->tag, comm, handle(&requests[i]));
		else
			MPI_Isend((void *)t->data, t->length, MPI_BYTE, t->peer, t->tag, comm, handle(&requests[i]));
	}
	return poll_all(requests + first, end - first, seconds);
}

int poll_all(request *requests, int n, double seconds) {
	patience p = {.seconds = seconds};
	for (int i = 0; i < n;) {
		int done;
		MPI_Test(handle(&requests[i]), &done, MPI_STATUS_IGNORE);
		if (done)
			i++;
		else if (!lasts(&p))
			return 0;
	}
	return 1;
}

void cancel(request *r) {
	if (*handle(r) != MPI_REQUEST_NULL)
		MPI_Cancel(handle(r));
}

envelope look(MPI_Comm comm, int peer, int tag, double seconds) {
	envelope e = {0};
	patience p = {.seconds = seconds};
	MPI_Status status;
	do
		MPI_Improbe(peer < 0 ? MPI_ANY_SOURCE : peer, tag < 0 ? MPI_ANY_TAG : tag, comm, &e.found, &e.message, &status);
	while (!e.found && lasts(&p));
	if (e.found) {
		e.peer = status.MPI_SOURCE;
		e.tag = status.MPI_TAG;
		MPI_Get_count(&status, MPI_BYTE, &e.length);
	}
	return e;
}

void take(envelope e, uintptr_t data) { MPI_Mrecv((void *)data, e.length, MPI_BYTE, &e.message, MPI_STATUS_IGNORE); }
