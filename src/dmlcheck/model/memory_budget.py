"""Bounds what a small file can unfold into."""

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel


class MemoryBudget:
    """The memory that a model may take beyond its file size. It is charged before it is allocated."""

    def __init__(self) -> None:
        self._left = limits.UNFOLDED_BYTES

    def spend(self, size: int, what: str) -> None:
        self._left -= size
        if self._left < 0:
            raise UnreadableModel(
                f"{what} would take more than {limits.UNFOLDED_BYTES // 2**20:,} MiB of memory"
            )


def check_rank(rank: int, name: str) -> None:
    if rank > limits.RANK:
        raise UnreadableModel(f"tensor '{name}' has {rank:,} dimensions; the limit is {limits.RANK}")
