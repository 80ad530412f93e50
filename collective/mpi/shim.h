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

// A request holds an MPI_Request as plain bits. If cgo saw a pointer, it would
// check a whole list of them at each call.
typedef struct {
	uint64_t bits;
} request;

typedef struct {
	MPI_Message message;
	int found, peer, tag, length;
} envelope;

MPI_Comm world(void);
int max_tag(void);
int64_t largest(MPI_Comm comm, int64_t value);

// post starts the transfers from started up to n, and then polls those from first up to end.
int post(MPI_Comm comm, const transfer *transfers, request *requests, int started, int n, int first, int end, double seconds);
// poll_all reports whether n requests are done, after polling for about that many seconds.
int poll_all(request *requests, int n, double seconds);
void cancel(request *r);

// look claims a waiting message, polling for about that many seconds. A negative peer or tag means any.
envelope look(MPI_Comm comm, int peer, int tag, double seconds);
// take receives a message that look has claimed.
void take(envelope e, uintptr_t data);

double time_library(const char *operation, double *send, double *recv, int length, int root, int iterations);
