! Rank 1 waits for a message that nobody sends.
module ocean
  use mpi
contains
  subroutine read_forcing(value)
    integer :: value, error
    call MPI_Recv(value, 1, MPI_INTEGER, 3, 17, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine
end module

program model
  use ocean
  integer :: rank, value, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1) call read_forcing(value)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
