"""Rank 1 of an mpi4py or a PyTorch job goes its own way: ranks.py LIBRARY."""

import os
import sys


def with_mpi4py():
    from mpi4py import MPI

    def read_settings():
        MPI.COMM_WORLD.Recv(bytearray(8), source=3, tag=17)

    if MPI.COMM_WORLD.rank == 1:
        read_settings()
    MPI.COMM_WORLD.bcast(None, root=1)


def with_torch():
    import torch
    from torch import distributed

    def read_settings():
        distributed.broadcast(torch.zeros(1), src=0, group=other_group)

    distributed.init_process_group("gloo", init_method=f"file://{os.getcwd()}/meeting", rank=int(os.environ["RANK"]),
                                   world_size=int(os.environ["WORLD_SIZE"]))
    other_group = distributed.new_group()
    if distributed.get_rank() == 1:
        read_settings()
    distributed.all_reduce(torch.zeros(1))


{"mpi4py": with_mpi4py, "torch": with_torch}[sys.argv[1]]()
