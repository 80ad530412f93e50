//go:build mpi

// The few MPI calls that the transport makes, without the macros that cgo cannot read.

#include <mpi.h>
#include <stdint.h>

// The tags of a run's communicator. A collective's transfer has its own tag plus TAG_TRANSFER.
enum { TAG_MEETING, TAG_PLAIN, TAG_NOTE, TAG_TRANSFER };

typedef struct {
	uintptr_t data;
	int length, peer, tag, receives;
} transfer;

typedef struct {
	MPI_Message message;
	int found, peer, tag, length;
} envelope;

MPI_Comm world(void);
int max_tag(void);
int64_t largest(MPI_Comm comm, int64_t value);

// post starts the transfers from started up to n, and then polls those from first up to end.
int post(MPI_Comm comm, const transfer *transfers, MPI_Request *requests, int started, int n, int first, int end, int polls);
// poll_all reports whether n requests are done, after testing at most polls times.
int poll_all(MPI_Request *requests, int n, int polls);
void cancel(MPI_Request *request);

// look claims a waiting message, trying at most polls times. A negative peer or tag means any.
envelope look(MPI_Comm comm, int peer, int tag, int polls);
// take receives a message that look has claimed.
void take(envelope e, uintptr_t data);

double time_library(const char *operation, double *send, double *recv, int length, int root, int iterations);
