// An MPI job that hangs, or is merely slow: ranks MODE. Rank 1 is at fault where one is.

#define MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#include <fcntl.h>
#include <mpi.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "../separate.h"

struct Grid {
  int rank = 0;
  int size = 0;
  std::vector<double> cells = std::vector<double>(1 << 19);
};

volatile double residual = 1;

SEPARATE void relax(long steps) {
  for (long step = 0; step != steps; ++step) residual = residual / 2 + 1;
}

SEPARATE void share_edges(Grid& grid, int neighbour, int tag) {
  MPI_Ssend(grid.cells.data(), static_cast<int>(grid.cells.size()), MPI_DOUBLE, neighbour, tag, MPI_COMM_WORLD);
  residual = grid.cells[neighbour + tag];
}

SEPARATE void fetch_mesh(Grid& grid) {
  MPI_Recv(grid.cells.data(), 1, MPI_DOUBLE, grid.size - 1, 17, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  residual = grid.cells[0];
}

SEPARATE void agree(MPI_Comm communicator) {
  double largest = residual;
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, communicator);
  residual = largest;
}

SEPARATE void write_checkpoint() {
  residual = lockf(open("checkpoint", O_CREAT | O_RDWR, 0600), F_LOCK, 0);
}

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  MPI_Init(&argc, &argv);
  Grid grid;
  MPI_Comm_rank(MPI_COMM_WORLD, &grid.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &grid.size);
  MPI_Comm output = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &output);
  MPI_Comm_set_name(output, "output");
  const std::string mode = argv[1];
  const bool is_odd_one = grid.rank == 1;
  if (mode == "lock" && grid.rank == 3) write_checkpoint();
  MPI_Barrier(MPI_COMM_WORLD);
  close(creat(("ready" + std::to_string(grid.rank)).c_str(), 0600));

  if (mode == "ring") share_edges(grid, (grid.rank + 1) % grid.size, 5);
  if (mode == "receive" && is_odd_one) fetch_mesh(grid);
  if (mode == "communicator" && is_odd_one) agree(output);
  if (mode == "loop" && is_odd_one) relax(-1);
  if (mode == "lock" && is_odd_one) write_checkpoint();
  if (mode == "exit" && is_odd_one) _exit(0);
  if (mode == "halves" && grid.rank % 2 == 0) MPI_Barrier(MPI_COMM_WORLD);
  do {
    if (mode == "slow" && is_odd_one) relax(10'000'000);
    agree(MPI_COMM_WORLD);
  } while (mode == "slow" || mode == "healthy");
  return MPI_Finalize();
}
