// Rank 2 waits for a message that nobody sends, while the others wait for it at a barrier.

#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::printf("%d %d\n", rank, getpid());
  std::fflush(stdout);
  int message = 0;
  if (rank == 2) MPI_Recv(&message, 1, MPI_INT, 0, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
